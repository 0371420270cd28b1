name: note.save
version: 1.0.0
author: Skillyard
tags: [notes]
domain: notes
effect: write
description: Save a note for later. Use when the user asks to remember or write down something.
examples:
  - Make a note that the invoice is due on Friday.
parameters:
  text: {type: string, required: true, minLength: 1, maxLength: 4000, description: What to remember.}
  title: {type: string, maxLength: 200, description: A short heading.}
capabilities:
  shared_stores: [notes]
