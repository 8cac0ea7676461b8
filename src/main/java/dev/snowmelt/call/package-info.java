/**
 * What the parts of one call share: its context, its log, and the tables' states as it read them.
 */
@NullMarked
package dev.snowmelt.call;

import org.jspecify.annotations.NullMarked;
