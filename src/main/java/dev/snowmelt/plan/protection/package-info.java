/** Stops the tables and columns that may hold protected data and have no rule. */
@NullMarked
package dev.snowmelt.plan.protection;

import org.jspecify.annotations.NullMarked;
