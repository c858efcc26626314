// Search as you type. kdgit/site/search_index.py writes the files, and says what is in them.
"use strict";

(() => {
  const BUCKETS = 256, NOTES_IN_A_FILE = 32, SHOWN = 8;
  const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\u{20000}-\u{3ffff}]+/gu;
  const FILTER = /\b(?:project|component|kind|severity): *\S*/g;
  const { element } = kdgit;
  const input = document.getElementById("search"), results = document.getElementById("results");
  const files = new Map();
  let newest = 0;

  // The version keeps a browser's cache from mixing the files of two builds.
  function file(name, version) {
    if (!files.has(name)) files.set(name, kdgit.load(name, `search/${name}.js?${version}`));
    return files.get(name);
  }

  const fold = (text) => text.toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ").normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC");

  function inPairs(run) {
    const letters = [...run];
    return ` ${letters.length < 2 ? run : letters.slice(1).map((letter, at) => letters[at] + letter).join(" ")} `;
  }

  function wordsOf(query, stop) {
    const words = fold(query).replace(FILTER, " ").replace(/[^\p{L}\p{N}\p{M}]+/gu, " ").replace(UNSPACED, inPairs).match(/\S+/g) ?? [];
    const filters = (fold(query).match(FILTER) ?? []).map((filter) => filter.replaceAll(" ", ""));
    const telling = words.filter((word) => !stop.includes(word));
    return [...new Set([...filters, ...(telling.length ? telling : words)])].slice(0, 12);
  }

  const bucketOf = (word) => [...word].slice(0, 3).reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 65521, 0) % BUCKETS;
  const stemOf = (word) => (word.includes(":") ? word : word.replace(/(?<=...)(ing|ed|es|(?<!s)s)$/, ""));

  // By note's number, how much its best word that begins so counts. One letter can match most notes.
  async function matches(word, about) {
    const terms = await file(`words/${bucketOf(word)}`, about.version), stem = stemOf(word), weights = new Float32Array(about.numbers);
    let holders = 0;
    for (const term of word.includes(":") && word in terms ? [word] : Object.keys(terms)) {
      if (!term.startsWith(stem) || (term.includes(":") !== word.includes(":"))) continue;
      const closeness = term === word ? 1 : term.length <= stem.length + 3 ? 0.8 : 0.6;
      const postings = JSON.parse(`[${terms[term]}]`);
      for (let at = 0; at < postings.length; at++) {
        const note = postings[at] >> 3, weight = (postings[at] & 7) * closeness;
        if (weights[note] === 0) holders++;
        if (weight > weights[note]) weights[note] = weight;
      }
    }
    return { weights, rarity: Math.log(1 + about.notes / holders) };
  }

  // The best of the notes that match every word, and how many do.
  function rank(all, about) {
    const best = [], superseded = new Set(about.superseded);
    let total = 0;
    for (let note = 0; note < about.numbers && all.length; note++) {
      let score = 0, at = 0;
      for (; at < all.length && all[at].weights[note]; at++) score += all[at].weights[note] * all[at].rarity;
      if (at < all.length) continue;
      if (superseded.has(note)) score /= 1000;
      if (++total > SHOWN && score <= best[SHOWN - 1].score) continue;
      best.push({ note, score });
      best.sort((a, b) => b.score - a.score).splice(SHOWN);
    }
    return { best, total };
  }

  async function search(query) {
    const about = await file("about", Date.now()), words = wordsOf(query, about.stop);
    const all = await Promise.all(words.map((word) => matches(word, about)));
    let { best, total } = rank(all, about);
    // The index lacks the first letters of most words, and stop words, so wait for the rest of this one.
    const last = words.at(-1), isBegun = words.length > 1 && fold(query).endsWith(last);
    if (!total && isBegun && (/^\w\w?$/.test(last) || about.stop.some((word) => word.startsWith(last)))) ({ best, total } = rank(all.slice(0, -1), about));
    const notes = await Promise.all(best.map(async ({ note }) => (await file(`notes/${Math.floor(note / NOTES_IN_A_FILE)}`, about.version))[note]));
    return { words, total, notes: notes.filter(Boolean) };
  }

  function marked(text, words) {
    return text.split(/([\p{L}\p{N}]+)/u).map((part, at) => (at % 2 && words.some((word) => fold(part).startsWith(stemOf(word))) ? element("mark", {}, part) : part));
  }

  function show({ words, total, notes }) {
    const links = notes.map(([page, title, id, description, mark]) =>
      element("a", { href: kdgit.root + page },
        element("b", {}, ...marked(title, words)), " ",
        mark && element("span", { class: "chip" }, mark),
        element("p", { class: "about" }, `${id.split("/")[0].replace("_company", "Whole company")} · `, ...marked(description, words))));
    const count = total === 1 ? "1 note." : `${total.toLocaleString("en")} notes.`;
    const hint = total > SHOWN ? `${count} Narrow them with project:, component:, kind: or severity:` : total ? count : "No note has all of these words.";
    results.replaceChildren(...links, element("p", { class: "about", role: "status" }, hint));
  }

  async function update() {
    const turn = ++newest, query = input.value;
    if (query.trim()) {
      const found = await search(query).catch(() => files.clear());
      if (turn !== newest) return;
      if (found) show(found);
      else results.replaceChildren(element("p", { class: "about" }, "The index could not be loaded. Reload the page."));
    }
    results.dataset.query = query;
    results.hidden = !query.trim();
  }

  input.addEventListener("input", update);
  input.addEventListener("focus", (event) => {
    if (results.contains(event.relatedTarget)) return;
    files.clear();
    search("s").then(({ words }) => marked("s s", words), () => {}); // A first search is slow, so make it before the first key.
    update();
  });
  for (const kind of ["click", "focusin"]) addEventListener(kind, (event) => (results.hidden ||= !input.parentElement.contains(event.target)));
  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input, textarea, select")) {
      event.preventDefault();
      input.focus();
    }
  });
  input.parentElement.addEventListener("keydown", (event) => {
    if (event.isComposing) return;
    const stops = [input, ...results.querySelectorAll("a")], step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      stops[stops.indexOf(event.target) + step]?.focus();
    } else if (event.key === "Enter" && event.target === input) {
      update().then(() => results.hidden || results.querySelector("a")?.click());
    } else if (event.key === "Escape") {
      input.value = "";
      input.focus();
      update();
    }
  });
})();
