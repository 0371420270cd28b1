from datetime import UTC, datetime


def run(context, text, title=""):
    notes = context.shared_store("notes")
    number = notes.increment(f"count/{context.caller}")
    note = {"id": number, "title": title, "text": text, "saved_at": datetime.now(UTC).replace(microsecond=0)}
    # Each caller has its own notes. Zeros in front make keys sort as their numbers do.
    notes.set(f"note/{context.caller}/{number:010}", note)
    return note
