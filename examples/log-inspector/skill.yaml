name: log.inspect
version: 1.0.0
author: Skillyard
tags: [logs, operations]
domain: logs
effect: read
description: Filter the application log by level and time, and summarise it.
examples:
  - Were there any errors in the last hour?
  - What went wrong most often today?
parameters:
  level:
    type: string
    enum: [DEBUG, INFO, WARNING, ERROR, ALL]
    default: ALL
    description: List only entries of this level.
  time_window:
    type: string
    pattern: "^[1-9][0-9]{0,3}[mhd]$"
    default: 1h
    description: How far to look back, in minutes, hours or days, such as 30m, 6h or 2d.
    x-aliases: [window, since]
  limit:
    type: integer
    minimum: 1
    maximum: 100
    default: 10
    description: How many of the newest matching entries to list.
class: LogInspector
capabilities:
  require_network: false
  timeout_seconds: 10
  concurrency_limit: 8
lifecycle:
  on_error: return_partial_result
