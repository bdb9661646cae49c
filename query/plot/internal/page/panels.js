// The legend, the search's results, a dot's details and the tooltip. Users' text goes in only by
// textContent, each piece in a block of its own, so that right-to-left text cannot reorder what is beside it.

const MAX_MATCHES_LISTED = 50, MAX_GROUPS_LISTED = 500;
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
  const button = row(state.colors[i], dots[i].id, note, () => visit(i)), name = nameOf(dots[i]);
  if (name) button.lastChild.before(element('span', name, 'text'));
  button.onpointerenter = button.onfocus = () => hover(i);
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
  const cut = matches.length > MAX_MATCHES_LISTED ? `; the first ${MAX_MATCHES_LISTED}:` : '';
  $('found').textContent = `${spell(matches.length)} ${matches.length === 1 ? 'match' : 'matches'}${sampled}${cut}`;
  $('matches').replaceChildren(...matches.slice(0, MAX_MATCHES_LISTED).map(i => dotRow(i)));
}

function showDetails() {
  const dot = dots[state.selected];
  $('details').hidden = !dot;
  if (!dot) return;
  const attributes = [['kind', dot.kind], ...(dot.labels ?? []).map(label => ['label', label]), ['split', dot.split], ['cluster', dot.cluster]];
  const facts = [...attributes.filter(([, value]) => value), ...dot.properties ?? []];
  $('name').textContent = dot.id;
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
  const tip = $('tip'), dot = dots[i], GAP = 14;
  state.hovered = i;
  redraw({marksOnly: true});
  $('map').classList.toggle('pointing', i !== NONE);
  tip.hidden = !dot || !inSight(i);
  if (tip.hidden) return;
  tip.replaceChildren(...[dot.id, nameOf(dot)].filter(Boolean).map(text => element('div', text)));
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
