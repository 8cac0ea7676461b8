/** Pure decisions on which columns and tables may hold protected data without a rule. */
@NullMarked
package dev.snowmelt.plan.protection;

import org.jspecify.annotations.NullMarked;
