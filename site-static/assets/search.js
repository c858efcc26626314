// Search as you type. kdgit/site/search_index.py writes the files, and says what is in them.
"use strict";

(() => {
  const BUCKETS = 256, NOTES_IN_A_FILE = 32, SHOWN = 12;
  const UNSPACED = /[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f\u{20000}-\u{3ffff}]+/gu;
  const FILTER = /\b(?:project|component|kind|severity):\S+/g;
  const { element } = kdgit;
  const input = document.getElementById("search"), results = document.getElementById("results");
  const files = new Map();
  let newest = 0;

  function file(name) {
    if (!files.has(name)) files.set(name, kdgit.load(name, `search/${name}.js`));
    return files.get(name);
  }

  const fold = (text) => text.toLowerCase().replaceAll("ß", "ss").normalize("NFKD").replace(/[\u0300-\u036f]/g, "").normalize("NFC");

  function inPairs(run) {
    const letters = [...run];
    return ` ${letters.length < 2 ? run : letters.slice(1).map((letter, at) => letters[at] + letter).join(" ")} `;
  }

  function wordsOf(query, stop) {
    const words = fold(query).replace(FILTER, " ").replace(UNSPACED, inPairs).match(/[\p{L}\p{N}\p{M}]+/gu) ?? [];
    const telling = words.filter((word) => !stop.includes(word));
    return [...new Set([...(fold(query).match(FILTER) ?? []), ...(telling.length ? telling : words)])].slice(0, 12);
  }

  const bucketOf = (word) => [...word].slice(0, 3).reduce((sum, letter) => (sum * 31 + letter.codePointAt(0)) % 65521, 0) % BUCKETS;
  const stemOf = (word) => (word.includes(":") ? word : word.replace(/(?<=...)(ing|ed|es|(?<!s)s)$/, ""));

  // Each note that has a word that begins so, with how much that counts.
  async function matches(word) {
    const terms = await file(`words/${bucketOf(word)}`), stem = stemOf(word), found = new Map();
    for (const term in terms) {
      if (!term.startsWith(stem) || (term.includes(":") !== word.includes(":"))) continue;
      const closeness = term === word ? 1 : term.length <= stem.length + 3 ? 0.8 : 0.6;
      for (const posting of terms[term]) {
        const note = posting >> 3, weight = (posting & 7) * closeness;
        if (weight > (found.get(note) ?? 0)) found.set(note, weight);
      }
    }
    return found;
  }

  async function search(query) {
    const about = await file("about"), words = wordsOf(query, about.stop);
    const [rarest = new Map(), ...others] = (await Promise.all(words.map(matches))).sort((a, b) => a.size - b.size);
    const all = [rarest, ...others].map((each) => [each, Math.log(1 + about.notes / each.size)]);
    const ranked = [];
    for (const note of rarest.keys()) {
      if (others.every((each) => each.has(note))) ranked.push([all.reduce((sum, [each, rarity]) => sum + each.get(note) * rarity, 0), note]);
    }
    ranked.sort((a, b) => b[0] - a[0]);
    const notes = await Promise.all(ranked.slice(0, SHOWN).map(async ([, note]) => (await file(`notes/${Math.floor(note / NOTES_IN_A_FILE)}`))[note]));
    const isOld = (note) => note[4] === "superseded";
    return { words, total: ranked.length, notes: notes.filter(Boolean).sort((a, b) => isOld(a) - isOld(b)) };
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
    file("about").catch(() => {});
    update();
  });
  addEventListener("click", (event) => (results.hidden ||= !input.parentElement.contains(event.target)));
  addEventListener("keydown", (event) => {
    if (event.key === "/" && !event.target.matches("input, textarea, select")) {
      event.preventDefault();
      input.focus();
    }
  });
  input.parentElement.addEventListener("keydown", (event) => {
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
