/** Ranges of a column's values, by which a full copy finds and moves only the rows that differ. */
@NullMarked
package dev.snowmelt.table.range;

import org.jspecify.annotations.NullMarked;
