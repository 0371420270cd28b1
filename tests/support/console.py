"""Steps that many browser tests take."""

PASSWORD = "a long passphrase"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=name, exact=True).first.click()


def fill(page, **texts):
    for label, text in texts.items():
        page.get_by_label(label.replace("_", " "), exact=True).locator("visible=true").fill(text)


def choose_password(page, link, name=None):
    page.goto(link)
    if name:
        fill(page, Name=name)
    fill(page, Password=PASSWORD, Repeat_it=PASSWORD)
    press(page, "Save and sign in")
    page.get_by_role("heading", name="What needs you").wait_for()
    return page


def sign_in(page, server, role):
    """As the principal behind `server.api(role)`."""
    server.api(role)
    link = server.api("admin").post(f"/principals/{role}/invite").json()["url"]
    return choose_password(page, link)
