/** Works out what the open requests still owe each table. */
@NullMarked
package dev.snowmelt.plan.demand;

import org.jspecify.annotations.NullMarked;
