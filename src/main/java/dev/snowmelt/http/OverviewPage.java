package dev.snowmelt.http;

import dev.snowmelt.action.status.Status;
import java.util.List;

/**
 * The page that lists the transfers.
 *
 * @param reloads only if the reader asks, since a reload drops the keyboard's focus
 */
record OverviewPage(List<Status> all, boolean reloads) {
  List<TransferHeadline> transfers() {
    return all.stream().map(TransferHeadline::new).toList();
  }
}
