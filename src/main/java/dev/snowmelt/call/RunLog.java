package dev.snowmelt.call;

/** The log of one call. */
public interface RunLog {
  /** Cloud Logging's severities. */
  enum Severity {
    INFO,
    WARNING,
    ERROR
  }

  /** Writes one line; the fields of {@code detail} become the line's. */
  void write(Severity severity, String event, String message, Object detail);
}
