/** What the core needs of the services, as interfaces. */
@NullMarked
package dev.snowmelt.spi;

import org.jspecify.annotations.NullMarked;
