/** What transfers have used, as it is stored. */
@NullMarked
package dev.snowmelt.state.usage;

import org.jspecify.annotations.NullMarked;
