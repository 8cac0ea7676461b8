/**
 * The stored JSON, whose fields are the components of the records in {@code state}, and the
 * migration from earlier versions. A component may be added; renaming or removing one takes a new
 * version.
 */
@NullMarked
package dev.snowmelt.firestore.format;

import org.jspecify.annotations.NullMarked;
