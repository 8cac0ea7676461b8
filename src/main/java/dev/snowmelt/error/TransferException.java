package dev.snowmelt.error;

/** Stops one table, or a whole call, with a problem for the user. */
public final class TransferException extends SnowmeltException {
  private static final long serialVersionUID = 1;

  private final transient ErrorInfo problem;

  public TransferException(ErrorInfo problem) {
    super(problem.message());
    this.problem = problem;
  }

  public ErrorCode code() {
    return problem.code();
  }

  @Override
  public ErrorInfo error() {
    return problem;
  }
}
