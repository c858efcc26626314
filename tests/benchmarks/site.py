"""Building the site, and searching it in Chromium: python -m tests.benchmarks.site"""

import statistics
import time
from itertools import islice

from tests.benchmarks import corpus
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


def timed(machine, *command):
    started = time.perf_counter()
    machine.run("kdgit", *command)
    return time.perf_counter() - started


def search_times(folder):
    """Each query in a new page, so that nothing is loaded yet."""
    times, sizes = [], []
    with chromium() as browser:
        for query in QUERIES:
            page, loaded = browser.new_page(), []
            page.goto((folder / "index.html").as_uri())
            page.on("request", lambda request, loaded=loaded: loaded.append(request.url))
            page.focus("#search")
            page.wait_for_timeout(200)
            page.evaluate(_TIMER)
            for number, key in enumerate(query):
                page.keyboard.press(key)
                page.wait_for_function(f"() => times.length > {number}")
            assert page.locator("#results a").count()
            times += page.evaluate("times")
            sizes.append(
                sum((folder / url.partition(f"{folder}/")[2]).stat().st_size for url in loaded)
            )
    return sorted(times), max(sizes)


def main(world):
    ada, real = world.found(), corpus.til() | corpus.public_benchmark("hadoop-dups")[0]
    real = dict(islice(real.items(), 3_000))
    for copies in (range(1), range(1, 10)):
        ada.import_notes({f"{n}/{k}": v for n in copies for k, v in real.items()}, "--allow-secret")
        folder, rebuilds = world.root / f"site{len(copies)}", []
        first = timed(ada, "site", "build", folder)
        for number in range(5):
            ada.put("app/0/changed", f"# Change {len(copies)} {number}\n\nRestart the worker.")
            rebuilds.append(timed(ada, "site", "build", folder))
        times, loaded = search_times(folder)
        whole = sum(file.stat().st_size for file in folder.glob("search/*/*"))
        again, usual = statistics.median(rebuilds), statistics.median(times)
        print(f"{ada.status()['notes']:,} notes: built in {first:.1f} s, again in {again:.2f} s")
        print(f"  {len(times)} keys: median {usual:.0f} ms, slowest {times[-1]:.0f} ms")
        print(f"  a query loads at most {loaded / 1e6:.1f} of {whole / 1e6:.1f} MB")


if __name__ == "__main__":
    with corpus.scratch_world() as scratch:
        main(scratch)
