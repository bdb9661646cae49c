// The dots, what the user has chosen among them, and the colours that follow. A dot is named by its index.

const $ = id => document.getElementById(id);
const data = JSON.parse($('data').textContent);
const dots = data.dots;
const NONE = -1;
const SCORE_UNIT = 1000;

// The largest groups get a colour each. All of these show on both backgrounds.
const PALETTE = [
  0x3b82d6, 0xf28522, 0x35a853, 0xe04545, 0x9b6bdc, 0xa5714e, 0xea7fc4, 0xb3b524, 0x1fbccf, 0x5a55c4,
  0xf0c419, 0x14806e, 0x8fbfe8, 0xb52a72, 0x8bd17c, 0xf7a992, 0x6b7d2a, 0xc9a7eb, 0x3f6f8f, 0xc2560c,
];
const OTHER_COLOR = 0x858b96;
const THEMES = {
  light: {paper: 0xffffff, ink: 0x1b1f27, faded: 0xe4e7ec, ungrouped: 0xbfc4cc},
  dark: {paper: 0x11141a, ink: 0xe8ebf0, faded: 0x272c36, ungrouped: 0x505766},
};
const GROUP_OF = {label: dot => dot.labels?.[0], kind: dot => dot.kind, cluster: dot => dot.cluster, none: () => ''};

const state = {
  theme: THEMES.light,
  colorBy: 'none',
  groups: [],        // each {name, members, color}, the largest first; dots without a group come last, named ''
  picked: new Set(), // the groups picked out in the legend
  matches: null,     // the dots that the search found, if there is one
  selected: NONE,
  hovered: NONE,
  colors: new Uint32Array(dots.length),
  lit: [],           // the dots drawn in colour, in the order of drawing
  faded: [],         // the others
};

const css = color => '#' + color.toString(16).padStart(6, '0');
const byName = new Intl.Collator('en', {numeric: true}).compare;

// nameOf returns the property that people are likely to know a dot by, if it has one.
const nameOf = dot => dot.properties?.find(([name]) => /^(name|title)$/i.test(name))?.[1];

// captionsOf returns what to call a dot: its name and then its id, or just its id.
const captionsOf = dot => [...new Set([nameOf(dot) || dot.id, dot.id])];

function groupDots(colorBy) {
  const members = new Map();
  dots.forEach((dot, i) => {
    const name = GROUP_OF[colorBy](dot) ?? '';
    if (!members.has(name)) members.set(name, []);
    members.get(name).push(i);
  });
  state.groups = Array.from(members, ([name, members]) => ({name, members}))
    .sort((a, b) => !a.name - !b.name || b.members.length - a.members.length || byName(a.name, b.name));
  state.colorBy = colorBy;
  state.picked.clear();
}

function colorDots() {
  const chosen = new Uint8Array(dots.length), matched = state.matches && new Set(state.matches);
  state.groups.forEach((group, rank) => {
    group.color = group.name || rank === 0 ? PALETTE[rank] ?? OTHER_COLOR : state.theme.ungrouped;
    for (const i of group.members) {
      state.colors[i] = group.color;
      chosen[i] = (state.picked.size === 0 || state.picked.has(group)) && (!matched || matched.has(i));
    }
  });
  const grey = [], colored = [];
  state.faded = [];
  chosen.forEach((isChosen, i) => (!isChosen ? state.faded : state.colors[i] === state.theme.ungrouped ? grey : colored).push(i));
  state.lit = grey.concat(colored);
}

// These letters have no accent that Unicode can take off.
const PLAIN = {ø: 'o', ł: 'l', đ: 'd', ı: 'i', ß: 'ss', æ: 'ae', œ: 'oe', ς: 'σ', '’': "'"};

// fold drops case, accents and repeated spaces.
const fold = text => text.normalize('NFKD').toLowerCase().replace(/[\u0300-\u036f]/g, '').replace(/[øłđıßæœς’]/g, letter => PLAIN[letter])
  .normalize('NFC').replace(/\s+/g, ' ').trim();

let searchable; // for each dot, made at the first search

function searchableOf(dot) {
  const id = fold(dot.id), name = fold(nameOf(dot) ?? ''), bare = name.replace(/ \([^()]*\)$/, ''); // less a year, say
  const others = [dot.kind ?? '', ...dot.labels ?? [], ...(dot.properties ?? []).map(pair => pair[1])].map(fold);
  return {id, name, bare, others, all: [id, ...others].join('\n')};
}

// fitOf returns how well a text holds what is wanted, from 0 for the best: as the whole, as its first words, at its
// start, as whole words, at the start of a word, or anywhere.
function fitOf(text, wanted) {
  if (text === wanted) return 0;
  const inWord = at => /[\p{L}\p{N}]/u.test(text[at] ?? '');
  let best = Infinity;
  for (let at = text.indexOf(wanted); at >= 0 && best > 3; at = text.indexOf(wanted, at + 1)) {
    best = Math.min(best, at > 0 && inWord(at - 1) ? 5 : (at > 0 ? 3 : 1) + inWord(at + wanted.length));
  }
  return best;
}

// findDots returns the dots that hold the text, the best fit first. Ids and names come before the rest, and short ones
// before long.
function findDots(text) {
  searchable ??= dots.map(searchableOf);
  const wanted = fold(text), typed = text.trim(), found = [], OTHER = 4.5;
  searchable.forEach(({id, name, bare, others, all}, i) => {
    if (!all.includes(wanted)) return;
    const fit = dots[i].id === text ? -2 : nameOf(dots[i]) === typed ? -1 :
      others.reduce((best, other) => Math.min(best, OTHER + fitOf(other, wanted)), Math.min(fitOf(id, wanted), fitOf(name, wanted), fitOf(bare, wanted)));
    found.push({i, fit, length: (name || id).length});
  });
  return found.sort((a, b) => a.fit - b.fit || a.length - b.length).map(match => match.i);
}
