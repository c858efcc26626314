"""Searching a built site in Chromium, for tests.benchmarks.scale."""

from tests.support.browser import chromium

QUERIES = ("postgres foreign key", "configuration", "git stash conflict", "test file")
# From the key to the frame after the results are in the page.
_TIMER = """() => {
  const input = document.getElementById("search"), results = document.getElementById("results");
  window.times = [];
  input.addEventListener("keydown", (event) => (window.pressed = event.timeStamp));
  new MutationObserver(() => requestAnimationFrame(() => times.push(performance.now() - pressed)))
    .observe(results, { attributeFilter: ["data-query"] });
}"""


def search_times(folder):
    """Each query in a new page, so that nothing is loaded yet, at the pace of a quick typist."""
    times, sizes = [], []
    with chromium() as browser:
        for query in QUERIES:
            page, loaded = browser.new_page(), []
            page.goto((folder / "index.html").as_uri())
            page.on("request", lambda request, loaded=loaded: loaded.append(request.url))
            page.focus("#search")
            page.wait_for_timeout(1_000)
            page.evaluate(_TIMER)
            for number, key in enumerate(query):
                page.keyboard.press(key)
                page.wait_for_timeout(150)
                page.wait_for_function(f"() => times.length > {number}")
            assert page.locator("#results a").count()
            times += page.evaluate("times")
            sizes.append(
                sum((folder / url.partition(f"{folder}/")[2]).stat().st_size for url in loaded)
            )
            page.close()
    return sorted(times), max(sizes)
