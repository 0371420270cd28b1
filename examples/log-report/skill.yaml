name: log.report
version: 1.0.0
author: Skillyard
tags: [logs, operations]
domain: logs
effect: read
description: Write a report on the application log, with totals, the most frequent errors and the newest warnings.
examples:
  - Give me a report on today's logs.
parameters:
  time_window:
    type: string
    pattern: "^[1-9][0-9]{0,3}[mhd]$"
    default: 24h
    description: How far to look back, such as 30m, 6h or 2d.
executor:
  type: workflow
  steps:
    - parallel:
        - id: everything
          skill: log.inspect
          arguments: {time_window: input.time_window}
        - id: warnings
          skill: log.inspect
          arguments: {time_window: input.time_window}
          literals: {level: WARNING, limit: 3}
          on_error: continue
    - id: report
      skill: log.format
      arguments:
        time_window: input.time_window
        totals: steps.everything.totals
        top_errors: steps.everything.top_errors
        warnings: steps.warnings.entries[].message
        notice: steps.everything.notice
  output: "{report: steps.report, totals: steps.everything.totals}"
