name: note.list
version: 1.0.0
author: Skillyard
tags: [notes]
domain: notes
effect: read
description: List the notes that were saved earlier, newest first, a page at a time.
examples:
  - What did I ask you to remember?
parameters:
  limit: {type: integer, minimum: 1, maximum: 100, default: 10, description: Notes on a page.}
  before: {type: integer, minimum: 1, maximum: 999999999, description: "For the next page: next_before of the last one."}
capabilities:
  shared_stores: [notes]
