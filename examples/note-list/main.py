def run(context, limit=10, before=None):
    prefix = f"note/{context.caller}/"
    after = f"{prefix}{int(before):010}" if before else None
    page = context.shared_store("notes").page(prefix, after, int(limit), reverse=True)
    if not (notes := [item["value"] for item in page["items"]]):
        return {"status": "no_data", "result": None}
    return {"notes": notes, "total": page["total"], "next_before": notes[-1]["id"] if page["next"] else None}
