/** Decides which tables wait, and for how long, so that a transfer keeps to its monthly budget. */
@NullMarked
package dev.snowmelt.plan.budget;

import org.jspecify.annotations.NullMarked;
