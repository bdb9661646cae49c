// The legend, the search's results, a dot's details and the tooltip. Users' text goes in only by
// textContent, each piece in a block of its own, so that right-to-left text cannot reorder what is beside it.

const MATCHES_AT_ONCE = 50, MAX_GROUPS_LISTED = 500;
const DOTS_IN_SIGHT = 300; // about how many a visit to a dot leaves around it

const spell = number => number.toLocaleString('en');

function element(tag, text, className = '') {
  return Object.assign(document.createElement(tag), {textContent: text, className, dir: 'auto'});
}

function row(color, text, note, onclick) {
  const button = Object.assign(document.createElement('button'), {className: 'row', title: text, onclick});
  const swatch = element('span', '', 'swatch');
  swatch.style.background = css(color);
  button.append(swatch, element('span', text, 'text'), element('span', note, 'note'));
  return button;
}

function dotRow(i, note = '') {
  const [caption, id] = captionsOf(dots[i]), button = row(state.colors[i], caption, note, () => visit(i));
  const lines = element('span', '', 'lines');
  button.firstChild.after(lines);
  lines.append(lines.nextSibling, ...id === undefined ? [] : [element('span', id, 'text id')]);
  // Only a move counts: a row that appears under a resting pointer has not been pointed at.
  button.onpointermove = event => (event.movementX || event.movementY) && hover(i);
  button.onfocus = () => hover(i);
  button.onpointerleave = button.onblur = () => hover(NONE);
  return button;
}

function showLegend() {
  const {groups, colorBy, picked} = state;
  const listed = groups.filter((group, rank) => rank < MAX_GROUPS_LISTED || !group.name);
  $('key').hidden = colorBy === 'none';
  $('keyTitle').textContent = `By ${colorBy}` + (listed.length < groups.length ? `: the largest of ${spell(groups.length)}` : '');
  $('legend').replaceChildren(...listed.map(group => {
    const button = row(group.color, group.name || `no ${colorBy}`, spell(group.members.length), () => {
      if (!picked.delete(group)) picked.add(group);
      button.setAttribute('aria-pressed', picked.has(group));
      colorDots();
      redraw();
    });
    button.setAttribute('aria-pressed', picked.has(group));
    return button;
  }));
}

function showMatches() {
  const {matches} = state;
  $('results').hidden = !matches;
  if (!matches) return;
  const sampled = dots.length < data.nodes ? ` among the ${spell(dots.length)} nodes drawn` : '';
  $('found').textContent = `${spell(matches.length)} ${matches.length === 1 ? 'match' : 'matches'}${sampled}`;
  $('matches').replaceChildren();
  listMoreMatches();
}

function listMoreMatches() {
  const listed = $('matches').children.length;
  $('matches').append(...state.matches.slice(listed, listed + MATCHES_AT_ONCE).map(i => dotRow(i)));
  const left = state.matches.length - $('matches').children.length;
  Object.assign($('more'), {hidden: left === 0, textContent: `Show ${spell(Math.min(left, MATCHES_AT_ONCE))} more`});
}

function showDetails() {
  const dot = dots[state.selected];
  $('details').hidden = !dot;
  if (!dot) return;
  const [caption, id] = captionsOf(dot);
  const attributes = [['id', id], ['kind', dot.kind], ...(dot.labels ?? []).map(label => ['label', label]), ['split', dot.split], ['cluster', dot.cluster]];
  const facts = [...attributes.filter(([, value]) => value), ...dot.properties ?? []];
  $('name').textContent = caption;
  $('facts').replaceChildren();
  for (const [name, value] of facts) $('facts').append(element('dt', name), element('dd', value));
  $('nearest').replaceChildren(...(dot.nearest ?? []).map((i, rank) => dotRow(i, (dot.scores[rank] / SCORE_UNIT).toFixed(3))));
}

function showAll() {
  colorDots();
  showLegend();
  showMatches();
  showDetails();
  redraw();
}

function hover(i) {
  if (i === state.hovered) return;
  state.hovered = i;
  redraw({marksOnly: true});
  $('map').classList.toggle('pointing', i !== NONE);
}

// showTip is called whenever the marks are drawn, so the tooltip stays with its dot.
function showTip() {
  const i = state.hovered, tip = $('tip'), dot = dots[i], GAP = 14;
  tip.hidden = !dot || !inSight(i);
  if (tip.hidden) return;
  tip.replaceChildren(...captionsOf(dot).map(text => element('div', text)));
  const group = GROUP_OF[state.colorBy](dot);
  if (group) tip.append(element('div', `${state.colorBy}: ${group}`));
  const beside = (at, size, room) => `${Math.max(0, at + GAP + size > room ? at - GAP - size : at + GAP)}px`;
  tip.style.left = beside(screenX(i), tip.offsetWidth, stage.width);
  tip.style.top = beside(screenY(i), tip.offsetHeight, stage.height);
}

function select(i) {
  const losesFocus = $('details').contains(document.activeElement);
  state.selected = i;
  showDetails();
  if (losesFocus) $(i === NONE ? 'map' : 'close').focus();
  if (i !== NONE) $('side').scrollTop = 0;
  redraw({marksOnly: true});
}

// visit selects a dot and brings it to the centre.
function visit(i) {
  select(i);
  hover(NONE);
  flyTo({x: xs[i], y: ys[i], zoom: Math.max(view.zoom, Math.sqrt(dots.length / DOTS_IN_SIGHT))});
}

function search() {
  const text = $('search').value;
  state.matches = text.trim() ? findDots(text) : null;
  state.selected = NONE;
  $('side').scrollTop = 0;
  showAll();
}

function setDark(dark) {
  document.documentElement.classList.toggle('dark', dark);
  state.theme = dark ? THEMES.dark : THEMES.light;
  showAll();
}
