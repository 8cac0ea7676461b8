/** Chooses the partitioning, the clustering and the merge key of a destination. */
@NullMarked
package dev.snowmelt.plan.layout;

import org.jspecify.annotations.NullMarked;
