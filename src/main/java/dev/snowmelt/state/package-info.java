/**
 * What is remembered of a transfer and its tables between calls. The names of the components, here
 * and in the records of {@code table} that these hold, are the stored format: samples in the tests
 * guard them.
 */
@NullMarked
package dev.snowmelt.state;

import org.jspecify.annotations.NullMarked;
