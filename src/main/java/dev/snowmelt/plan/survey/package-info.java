/** Reads both sides at one moment, with no warehouse and no BigQuery job. */
@NullMarked
package dev.snowmelt.plan.survey;

import org.jspecify.annotations.NullMarked;
