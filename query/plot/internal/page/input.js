// Mouse, touch and keyboard, and the start.

const CLICK_SLOP = 5;                      // CSS pixels that a press may move and still be a click
const MOUSE_REACH = 6, FINGER_REACH = 18;  // how far from a dot's edge it can be hit
const KEY_STEP = 60, ZOOM_STEP = 1.6;

const surface = $('marks'), pressed = new Map(); // each pointer that is down, with its last place
let travelled = 0;

// grip returns the centre of the pointers that are down, and their spread.
function grip() {
  const [a, b = a] = pressed.values();
  return {x: (a.x + b.x) / 2, y: (a.y + b.y) / 2, spread: Math.hypot(a.x - b.x, a.y - b.y)};
}

surface.onpointerdown = event => {
  if (event.button !== 0) return;
  surface.setPointerCapture(event.pointerId);
  pressed.set(event.pointerId, {x: event.offsetX, y: event.offsetY});
  travelled = pressed.size > 1 ? Infinity : 0;
};

surface.onpointermove = event => {
  if (!pressed.has(event.pointerId)) return hover(dotAt(event.offsetX, event.offsetY, MOUSE_REACH));
  const before = grip();
  pressed.set(event.pointerId, {x: event.offsetX, y: event.offsetY});
  const after = grip();
  travelled += Math.hypot(after.x - before.x, after.y - before.y);
  $('map').classList.toggle('dragging', travelled > CLICK_SLOP);
  hover(NONE);
  pan(after.x - before.x, after.y - before.y);
  if (before.spread > 0 && after.spread > 0) zoomBy(after.spread / before.spread, after.x, after.y);
};

surface.onpointerup = surface.onpointercancel = event => {
  if (!pressed.delete(event.pointerId)) return;
  $('map').classList.remove('dragging');
  if (event.type === 'pointerup' && travelled <= CLICK_SLOP) {
    select(dotAt(event.offsetX, event.offsetY, event.pointerType === 'touch' ? FINGER_REACH : MOUSE_REACH));
  }
};

surface.onpointerleave = () => hover(NONE);

function zoomAt(event, factor) {
  event.preventDefault();
  hover(NONE);
  zoomBy(factor, event.offsetX, event.offsetY);
}

surface.ondblclick = event => zoomAt(event, 2);
surface.addEventListener('wheel', event => {
  // A wheel may count in lines, and a touchpad's pinch comes as small steps with Ctrl.
  const rate = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002;
  zoomAt(event, Math.exp(clamp(-event.deltaY * rate, -1, 1)));
}, {passive: false});

$('closer').onclick = () => zoomBy(ZOOM_STEP);
$('farther').onclick = () => zoomBy(1 / ZOOM_STEP);
$('whole').onclick = () => flyTo({x: 0, y: 0, zoom: 1});
$('close').onclick = () => select(NONE);
$('theme').onclick = () => setDark(state.theme !== THEMES.dark);
$('search').oninput = search;
$('search').onkeydown = event => {
  if (event.isComposing || !state.matches?.length) return;
  if (event.key === 'Enter') visit(state.matches[0]);
  if (event.key === 'ArrowDown') {
    event.preventDefault();
    $('matches').firstChild.focus();
  }
};
$('more').onclick = () => {
  const last = $('matches').lastChild;
  listMoreMatches();
  last.nextSibling.focus();
};
$('color').onchange = () => {
  groupDots($('color').value);
  showAll();
};

// A browser may fill in the controls when it returns to a page, and does not say so.
onpageshow = () => setTimeout(() => {
  if ($('color').value !== state.colorBy) $('color').onchange();
  if ($('search').value.trim() && !state.matches) search();
});

// In a list of dots, the up and down arrows move among the rows.
$('matches').onkeydown = $('nearest').onkeydown = event => {
  const {key, target, currentTarget} = event, inMatches = currentTarget === $('matches');
  if (key !== 'ArrowDown' && key !== 'ArrowUp') return;
  event.preventDefault();
  event.stopPropagation();
  if (key === 'ArrowUp') return (target.previousSibling ?? (inMatches ? $('search') : target)).focus();
  if (inMatches && !target.nextSibling) listMoreMatches();
  target.nextSibling?.focus();
};

// clear undoes the selection, or else the search and the picked groups.
function clear() {
  if (state.selected !== NONE) return select(NONE);
  $('search').value = '';
  state.picked.clear();
  search();
  $('map').focus();
}

const KEYS = new Map([
  ['ArrowLeft', () => pan(KEY_STEP, 0)], ['ArrowRight', () => pan(-KEY_STEP, 0)],
  ['ArrowUp', () => pan(0, KEY_STEP)], ['ArrowDown', () => pan(0, -KEY_STEP)],
  ['+', $('closer').onclick], ['=', $('closer').onclick], ['-', $('farther').onclick], ['0', $('whole').onclick],
  ['Enter', () => select(dotAt(stage.width / 2, stage.height / 2, Infinity))],
  ['/', () => { $('search').focus(); $('search').select(); }], ['Escape', clear],
]);

document.onkeydown = event => {
  const {key, target} = event;
  const controlUsesKey = target.matches('input, select') ? key !== 'Escape' : target.matches('button') && key === 'Enter';
  if (!KEYS.has(key) || controlUsesKey || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  hover(NONE);
  KEYS.get(key)();
};

function start() {
  $('title').textContent = data.title;
  $('count').textContent = (dots.length < data.nodes ? `${spell(dots.length)} of ` : '') + `${spell(data.nodes)} ${data.nodes === 1 ? 'node' : 'nodes'}` +
    (data.leftOut > 0 ? `; ${spell(data.leftOut)} without a vector` : '');
  const choices = Object.keys(GROUP_OF).filter(by => by === 'none' || dots.some(GROUP_OF[by]));
  $('color').append(...choices.map(by => new Option(by)));
  $('color').value = choices.includes(data.color) ? data.color : choices[0];
  groupDots($('color').value);
  const dark = matchMedia('(prefers-color-scheme: dark)');
  dark.onchange = () => setDark(dark.matches);
  setDark(dark.matches);
  resize();
  new ResizeObserver(resize).observe($('map'));
}

start();
