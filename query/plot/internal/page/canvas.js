// The view, and drawing. Dots are stamped straight into an array of pixels, which is quick with or without
// a GPU. What follows the pointer is on a second canvas, so that pointing never redraws the dots.

const MAX_ZOOM = 2000, MIN_ZOOM = 0.5;
const MAX_RADIUS = 7;      // CSS pixels
const MAX_PIXEL_RATIO = 2; // a finer screen would cost time and show no more
const FEW = 200;           // so few dots are drawn larger when picked out, or they would be lost
const MAX_NAMED = 60;      // with more in sight, their names would hide them
const MANY = 10000;        // more dots are drawn coarsely while they move
const FLIGHT_MS = 300, REST_MS = 150;
const BORDER = 2 * MAX_RADIUS * MAX_PIXEL_RATIO; // unseen pixels around the image, so that no dot needs clipping

// Places are scaled to fit a unit square around the origin, with y downwards.
const xs = Float64Array.from(dots, dot => dot.x), ys = Float64Array.from(dots, dot => -dot.y);
const extent = (() => {
  const sides = [xs, ys].map(axis => {
    const low = axis.reduce((a, b) => Math.min(a, b), Infinity), high = axis.reduce((a, b) => Math.max(a, b), -Infinity);
    axis.forEach((at, i) => axis[i] = at - (low + high) / 2);
    return Math.max(high - low, 0);
  });
  const longest = Math.max(...sides) || 1;
  for (const axis of [xs, ys]) axis.forEach((at, i) => axis[i] = at / longest);
  return sides.map(side => Math.max(side / longest, 0.5));
})();

const view = {x: 0, y: 0, zoom: 1}; // the place at the centre
const stage = {width: 1, height: 1, ratio: 1, fit: 1, sharp: null, coarse: null};
const dotsContext = $('dots').getContext('2d', {alpha: false}), marksContext = $('marks').getContext('2d');

const clamp = (value, low, high) => Math.min(high, Math.max(low, value));
const scale = () => stage.fit * view.zoom;
const screenX = i => stage.width / 2 + (xs[i] - view.x) * scale();
const screenY = i => stage.height / 2 + (ys[i] - view.y) * scale();
const inSight = i => Math.abs(xs[i] - view.x) * scale() < stage.width / 2 && Math.abs(ys[i] - view.y) * scale() < stage.height / 2;
const radius = () => Math.min(MAX_RADIUS, clamp(0.2 * stage.fit / Math.sqrt(dots.length), 1, 5) * Math.sqrt(view.zoom));

function resize() {
  stage.width = Math.max(1, $('map').clientWidth);
  stage.height = Math.max(1, $('map').clientHeight);
  stage.ratio = clamp(devicePixelRatio, 1, MAX_PIXEL_RATIO);
  stage.fit = 0.92 * Math.min(stage.width / extent[0], stage.height / extent[1]);
  $('marks').width = Math.round(stage.width * stage.ratio);
  $('marks').height = Math.round(stage.height * stage.ratio);
  stage.sharp = sheetAt(stage.ratio);
  stage.coarse = stage.ratio > 1 && dots.length > MANY ? sheetAt(1) : stage.sharp;
  drawMoving();
  drawMarks();
}

// sheetAt returns an image of the stage and a border, with so many pixels to a CSS pixel.
function sheetAt(ratio) {
  const image = new ImageData(Math.round(stage.width * ratio) + 2 * BORDER, Math.round(stage.height * ratio) + 2 * BORDER);
  return {image, pixels: new Int32Array(image.data.buffer), ratio};
}

// pixelOf turns 0xRRGGBB into an opaque pixel of a little-endian image.
const pixelOf = color => 0xff000000 | (color & 0xff) << 16 | color & 0xff00 | color >> 16;

// discOf lists the pixels that a dot covers, as steps in the image, and how much of each, out of 256.
function discOf(r, width) {
  const OPACITY = 225; // so that crowds look denser
  const steps = [], cover = [];
  for (let y = -Math.ceil(r); y <= Math.ceil(r); y++) {
    for (let x = -Math.ceil(r); x <= Math.ceil(r); x++) {
      const share = Math.min(1, r + 0.5 - Math.hypot(x, y));
      if (share <= 0.1) continue;
      steps.push(y * width + x);
      cover.push(OPACITY * share);
    }
  }
  return {steps: Int32Array.from(steps), cover: Int32Array.from(cover)};
}

// stamp draws the listed dots on a sheet, in their own colours unless one is given.
function stamp({image: {width, height}, pixels, ratio}, list, cssRadius, color = NONE) {
  const {steps, cover} = discOf(cssRadius * ratio, width), colors = state.colors, edge = BORDER / 2;
  const k = scale() * ratio, left = width / 2 - view.x * k, top = height / 2 - view.y * k;
  for (let n = 0; n < list.length; n++) {
    const i = list[n], x = left + xs[i] * k, y = top + ys[i] * k;
    if (x < edge || y < edge || x >= width - edge || y >= height - edge) continue;
    const centre = (y | 0) * width + (x | 0) | 0;
    const pixel = pixelOf(color === NONE ? colors[i] : color), redBlue = pixel & 0xff00ff, green = pixel & 0xff00;
    for (let p = 0; p < steps.length; p++) {
      const at = centre + steps[p] | 0, under = pixels[at], share = cover[p], rest = 256 - share;
      pixels[at] = 0xff000000 |
        (Math.imul(redBlue, share) + Math.imul(under & 0xff00ff, rest)) >> 8 & 0xff00ff |
        (Math.imul(green, share) + Math.imul(under & 0xff00, rest)) >> 8 & 0xff00;
    }
  }
}

function drawDots(sheet) {
  const canvas = $('dots'), width = sheet.image.width - 2 * BORDER, height = sheet.image.height - 2 * BORDER;
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
  sheet.pixels.fill(pixelOf(state.theme.paper));
  stamp(sheet, state.faded, radius(), state.theme.faded);
  stamp(sheet, state.lit, state.faded.length > 0 && state.lit.length <= FEW ? Math.max(radius(), 4) : radius());
  dotsContext.putImageData(sheet.image, -BORDER, -BORDER);
}

let sharpening;

// drawMoving draws many dots coarsely, and again at the screen's resolution once they have come to rest.
function drawMoving() {
  drawDots(stage.coarse);
  clearTimeout(sharpening);
  if (stage.coarse !== stage.sharp) sharpening = setTimeout(() => drawDots(stage.sharp), REST_MS);
}

// drawNames names the selected dot and its nearest, and the dots in sight if they are few. A name goes to the right of
// its dot, or else to the left, and is left out if it would cover another. The first ones may also move up or down.
function drawNames(c, first) {
  const MAX_LETTERS = 28, LINE = 14, boxes = [], visible = [];
  for (const i of state.lit) {
    if (inSight(i) && visible.push(i) > MAX_NAMED) break;
  }
  Object.assign(c, {font: '12px system-ui, sans-serif', textBaseline: 'middle', lineJoin: 'round', lineWidth: 3});
  Object.assign(c, {fillStyle: css(state.theme.ink), strokeStyle: css(state.theme.paper)});
  for (const i of new Set([...first, ...visible.length > MAX_NAMED ? [] : visible])) {
    const letters = Array.from(captionsOf(dots[i])[0]);
    const text = letters.length > MAX_LETTERS ? letters.slice(0, MAX_LETTERS - 1).join('') + '…' : letters.join('');
    const gap = Math.max(radius(), 4) + 6, width = c.measureText(text).width;
    const place = (first.includes(i) ? [0, -LINE, LINE] : [0])
      .flatMap(dy => [screenX(i) + gap, screenX(i) - gap - width].map(x => ({x, y: screenY(i) + dy, right: x + width})))
      .find(({x, y, right}) => !boxes.some(box => x < box.right && box.x < right && Math.abs(y - box.y) < LINE));
    if (!place) continue;
    boxes.push(place);
    c.strokeText(text, place.x, place.y);
    c.fillText(text, place.x, place.y);
  }
}

function drawMarks() {
  const c = marksContext, {selected, hovered} = state, nearest = dots[selected]?.nearest ?? [];
  c.setTransform(stage.ratio, 0, 0, stage.ratio, 0, 0);
  c.clearRect(0, 0, stage.width + 1, stage.height + 1);
  Object.assign(c, {strokeStyle: css(state.theme.ink), lineWidth: 1, globalAlpha: 0.45});
  c.beginPath();
  for (const i of nearest) {
    c.moveTo(screenX(selected), screenY(selected));
    c.lineTo(screenX(i), screenY(i));
  }
  c.stroke();
  c.globalAlpha = 1;
  const ring = (i, extra, lineWidth) => {
    if (i === NONE) return;
    Object.assign(c, {fillStyle: css(state.colors[i]), lineWidth});
    c.beginPath();
    c.arc(screenX(i), screenY(i), Math.max(radius(), 3) + extra, 0, 2 * Math.PI);
    c.fill();
    c.stroke();
  };
  for (const i of nearest) ring(i, 0.5, 1);
  ring(selected, 3, 2.5);
  ring(hovered, 2, 1.5);
  drawNames(c, selected === NONE ? [] : [selected, ...nearest].filter(inSight));
  showTip();
}

let frameAsked = false, dotsStale = false;
let flight = null; // {from, to, start} while the view moves by itself

// redraw draws at the next frame, once however often it is called.
function redraw({marksOnly = false} = {}) {
  dotsStale ||= !marksOnly;
  if (frameAsked) return;
  frameAsked = true;
  requestAnimationFrame(() => {
    if (flight) fly();
    if (dotsStale) drawMoving();
    drawMarks();
    frameAsked = dotsStale = false;
    if (flight) redraw();
  });
}

function fly() {
  const {from, to, start} = flight, t = Math.min(1, (performance.now() - start) / FLIGHT_MS), eased = t * (2 - t);
  const between = (a, b) => a + (b - a) * eased;
  Object.assign(view, {x: between(from.x, to.x), y: between(from.y, to.y), zoom: 1 / between(1 / from.zoom, 1 / to.zoom)});
  if (t === 1) flight = null;
}

function flyTo(to) {
  const start = matchMedia('(prefers-reduced-motion: reduce)').matches ? -Infinity : performance.now();
  flight = {from: {...view}, to, start};
  redraw();
}

// pan moves the map by CSS pixels, but never out of reach.
function pan(dx, dy) {
  flight = null;
  view.x = clamp(view.x - dx / scale(), -1, 1);
  view.y = clamp(view.y - dy / scale(), -1, 1);
  redraw();
}

// zoomBy keeps the place under (x, y) where it is.
function zoomBy(factor, x = stage.width / 2, y = stage.height / 2) {
  const zoom = clamp(view.zoom * factor, MIN_ZOOM, MAX_ZOOM), stretch = zoom / view.zoom - 1;
  view.zoom = zoom;
  pan((stage.width / 2 - x) * stretch, (stage.height / 2 - y) * stretch);
}

// dotAt returns the dot in sight that is nearest to (x, y) within reach, and a faded one only if no other is.
function dotAt(x, y, reach) {
  const k = scale(), atX = view.x + (x - stage.width / 2) / k, atY = view.y + (y - stage.height / 2) / k;
  let best = NONE, least = ((reach + radius()) / k) ** 2;
  for (const list of [state.lit, state.faded]) {
    for (const i of list) {
      const distance = (xs[i] - atX) ** 2 + (ys[i] - atY) ** 2;
      if (distance <= least && inSight(i)) [best, least] = [i, distance];
    }
    if (best !== NONE) break;
  }
  return best;
}
