name: log.format
version: 1.0.0
author: Skillyard
tags: [logs]
domain: logs
effect: read
description: Write figures from log.inspect as a short report in Markdown. It does not read the log itself.
parameters:
  time_window: {type: string, required: true, description: "The period that the figures cover, such as 6h."}
  totals:
    type: object
    additionalProperties: {type: integer}
    description: The number of entries of each level.
  top_errors:
    type: array
    items:
      type: object
      required: [message, count]
      properties: {message: {type: string}, count: {type: integer}}
  warnings: {type: array, items: {type: string}, description: The newest warnings.}
  notice: {type: string, description: A remark on the source of the figures.}
