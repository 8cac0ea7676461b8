package dev.snowmelt.state;

import dev.snowmelt.table.DatasetName;
import dev.snowmelt.table.Layout;

/** Which table was last copied, with which columns, and where to. Stops are judged against it. */
public record LastCopy(Watermark watermark, DatasetName dataset, Layout layout) {}
