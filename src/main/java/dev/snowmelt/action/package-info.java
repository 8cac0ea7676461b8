/** What the actions share: the results for tables, and work on many tables at once. */
@NullMarked
package dev.snowmelt.action;

import org.jspecify.annotations.NullMarked;
