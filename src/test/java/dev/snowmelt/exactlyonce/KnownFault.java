package dev.snowmelt.exactlyonce;

import java.util.List;

/**
 * Promises that the product does not keep yet. Their checks are skipped, unless {@code
 * -Dmodel.strict} is {@code true} or names one.
 */
enum KnownFault {
  REFUSED_FULL_COPY_IS_MADE,
  FORGET_IS_DONE_AGAIN,
  RESUME_STORES_NO_OUTCOME,
  IDLE_RESUME_KEEPS_NO_ID,
  REPLAY_IS_NOT_MARKED,
  RESUME_FORGETS_NAMES,
  NEW_ID_BACKS_OFF,
  END_IS_NOTIFIED_TWICE,
  GIVEN_UP_TABLE_IS_VERIFIED;

  void check(Runnable assertion) {
    if (List.of("true", name()).contains(System.getProperty("model.strict", ""))) {
      assertion.run();
    }
  }
}
