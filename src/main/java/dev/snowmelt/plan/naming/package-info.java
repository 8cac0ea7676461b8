/** Gives each table its dataset and its name in BigQuery. */
@NullMarked
package dev.snowmelt.plan.naming;

import org.jspecify.annotations.NullMarked;
