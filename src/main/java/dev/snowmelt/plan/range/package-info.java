/**
 * What a full copy can skip, and by which ranges it finds that out. Each decision is a pure
 * function.
 */
@NullMarked
package dev.snowmelt.plan.range;

import org.jspecify.annotations.NullMarked;
