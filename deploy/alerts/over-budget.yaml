displayName: Snowmelt is over its budget (@NAME@)
combiner: OR
severity: WARNING
conditions:
  - displayName: Even the longest waits cannot keep a transfer to its monthly_budget
    conditionMatchedLog:
      filter: >-
        resource.type="cloud_run_revision" AND resource.labels.service_name="@SERVICE@"
        AND jsonPayload.event="freshness" AND jsonPayload.overBudget=true
      labelExtractors:
        transfer: EXTRACT(jsonPayload.transfer)
alertStrategy:
  notificationRateLimit:
    period: 86400s
  autoClose: 172800s
documentation:
  mimeType: text/markdown
  content: >-
    The transfer keeps running and loses no change, but it costs more than its `monthly_budget`.
    `snowmelt cost TRANSFER` ranks its tables, and `snowmelt suggest TRANSFER` proposes savings.
    Make the costliest tables cheaper or leave them out, or raise `monthly_budget` in the transfer
    file. Then deploy again.
