// The concept map: a canvas scatter plot with panning, zooming and labels. map_data.py builds the data.

const MAX_ZOOM = 200;
const MAX_LABELS = 70;
const MARGIN_PIXELS = 28;
const HIT_RADIUS_PIXELS = 14;

class ConceptMap {
  zoom = 1;
  center = [0.5, 0.5];
  matchesSearch = () => true;
  /** The index of the legend group that is shown alone, or null. */
  selectedGroup = null;
  selectedConcept = null;
  neighbours = [];
  #hoveredConcept = null;
  #pointerPositions = new Map();
  #dragDistance = 0;
  #isRedrawScheduled = false;

  /** `onSelect` is called with each concept whose point is clicked. */
  constructor(viewport, mapData, onSelect) {
    this.canvas = viewport.querySelector("canvas");
    this.mapData = mapData;
    this.plottedConcepts = [...mapData.x.keys()].filter((concept) => this.isPlotted(concept));
    this.plottedConcepts.sort((a, b) => mapData.subtreeSizes[b] - mapData.subtreeSizes[a]);
    for (const control of viewport.querySelectorAll("[data-zoom]")) {
      control.addEventListener("click", () => this.#zoomBy(Number(control.dataset.zoom)));
    }
    this.#addEventListeners(onSelect);
    new ResizeObserver(() => this.scheduleRedraw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.scheduleRedraw());
  }

  isPlotted(concept) {
    return this.mapData.x[concept] >= 0;
  }

  /** Whether `concept` matches the search and, if a legend group is selected, belongs to it. */
  isHighlighted = (concept) =>
    this.matchesSearch(concept) && (this.selectedGroup === null || (this.coloring.membershipMasks[concept] >> this.selectedGroup) & 1);

  /** Pans and zooms so that all plotted `concepts` are in view, with some padding. */
  zoomToFit(concepts) {
    const plottedConcepts = concepts.filter((concept) => this.isPlotted(concept));
    if (plottedConcepts.length) {
      const bounds = [this.mapData.x, this.mapData.y].map((values) => {
        const coordinates = plottedConcepts.map((concept) => values[concept] / this.mapData.resolution);
        return [Math.min(...coordinates), Math.max(...coordinates)];
      });
      const maxFitZoom = Math.sqrt(this.plottedConcepts.length / 100);
      this.center = bounds.map(([min, max]) => (min + max) / 2);
      this.zoom = Math.max(1, Math.min(maxFitZoom, ...bounds.map(([min, max]) => 0.8 / (max - min))));
    }
    this.#panBy(0, 0);
  }

  scheduleRedraw() {
    if (this.#isRedrawScheduled) return;
    this.#isRedrawScheduled = true;
    requestAnimationFrame(() => {
      this.#isRedrawScheduled = false;
      this.#drawMap();
    });
  }

  /** Pixels per unit on the x and y axes. The map is stretched to fill the canvas, up to an aspect ratio of 1.7. */
  get #scales() {
    const [width, height] = [this.canvas.clientWidth - 2 * MARGIN_PIXELS, this.canvas.clientHeight - 2 * MARGIN_PIXELS];
    return [Math.min(width, 1.7 * height) * this.zoom, Math.min(height, 1.7 * width) * this.zoom];
  }

  /** Returns a function that maps a concept to its [x, y] in canvas pixels. */
  #createProjection() {
    const { x, y, resolution } = this.mapData, [scaleX, scaleY] = this.#scales;
    const left = this.canvas.clientWidth / 2 - this.center[0] * scaleX;
    const top = this.canvas.clientHeight / 2 - this.center[1] * scaleY;
    return (concept) => [left + (x[concept] / resolution) * scaleX, top + (y[concept] / resolution) * scaleY];
  }

  #panBy(...pixelOffsets) {
    const scales = this.#scales, minCenter = 0.5 / this.zoom ** 2;
    this.center = this.center.map((coordinate, axis) =>
      Math.min(1 - minCenter, Math.max(minCenter, coordinate - pixelOffsets[axis] / scales[axis])));
    this.canvas.classList.toggle("zoomed", this.zoom > 1);
    this.scheduleRedraw();
  }

  /** Multiplies the zoom by `factor`, keeping the pixel (`x`, `y`) fixed. */
  #zoomBy(factor, x = this.canvas.clientWidth / 2, y = this.canvas.clientHeight / 2) {
    const previousZoom = this.zoom;
    this.zoom = Math.min(MAX_ZOOM, Math.max(1, previousZoom * factor));
    const relativeChange = this.zoom / previousZoom - 1;
    this.#panBy((this.canvas.clientWidth / 2 - x) * relativeChange, (this.canvas.clientHeight / 2 - y) * relativeChange);
  }

  /** Returns the highlighted concept nearest to a pointer event, or null if none is within the hit radius. */
  #findNearestConcept({ offsetX, offsetY }) {
    const toPixel = this.#createProjection();
    let nearestConcept = null, minDistance = HIT_RADIUS_PIXELS;
    for (const concept of this.plottedConcepts) {
      const [x, y] = toPixel(concept), distance = Math.hypot(x - offsetX, y - offsetY);
      if (distance < minDistance && this.isHighlighted(concept)) [nearestConcept, minDistance] = [concept, distance];
    }
    return nearestConcept;
  }

  #addEventListeners(onSelect) {
    const canvas = this.canvas;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#pointerPositions.set(event.pointerId, [event.offsetX, event.offsetY]);
      this.#dragDistance = 0;
    });
    canvas.addEventListener("pointermove", (event) => this.#handlePointerMove(event));
    for (const eventType of ["pointerup", "pointercancel", "pointerleave"]) {
      canvas.addEventListener(eventType, (event) => {
        this.#pointerPositions.delete(event.pointerId);
        this.#hoveredConcept = null;
        this.scheduleRedraw();
      });
    }
    canvas.addEventListener("click", (event) => {
      const concept = this.#dragDistance < 5 ? this.#findNearestConcept(event) : null;
      if (concept !== null) onSelect(concept);
    });
    canvas.addEventListener("dblclick", (event) => this.#zoomBy(2, event.offsetX, event.offsetY));
    canvas.addEventListener("wheel", (event) => {
      // The wheel scrolls the page until the canvas has focus. A touchpad pinch arrives as a wheel event with ctrlKey.
      if (document.activeElement !== canvas && !event.ctrlKey) return;
      event.preventDefault();
      this.#zoomBy(Math.exp(-event.deltaY / (event.ctrlKey ? 100 : 400)), event.offsetX, event.offsetY);
    }, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      const panOffsets = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] }[event.key];
      const zoomFactor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5, 0: 0 }[event.key];
      if (event.ctrlKey || event.metaKey || event.altKey || (!panOffsets && zoomFactor === undefined)) return;
      event.preventDefault();
      if (panOffsets) this.#panBy(...panOffsets);
      else this.#zoomBy(zoomFactor);
    });
  }

  /** Hovers if no pointer is down, pans with one, and pinch-zooms with two. */
  #handlePointerMove(event) {
    const position = [event.offsetX, event.offsetY], previousPosition = this.#pointerPositions.get(event.pointerId);
    if (!previousPosition) {
      this.#hoveredConcept = this.#findNearestConcept(event);
      this.canvas.style.cursor = this.#hoveredConcept === null ? "" : "pointer";
      this.scheduleRedraw();
      return;
    }
    const pinchAnchor = [...this.#pointerPositions.values()].find((point) => point !== previousPosition);
    const computeDistance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.#pointerPositions.set(event.pointerId, position);
    this.#dragDistance += computeDistance(position, previousPosition);
    if (pinchAnchor) this.#zoomBy(computeDistance(position, pinchAnchor) / Math.max(1, computeDistance(previousPosition, pinchAnchor)), ...pinchAnchor);
    else this.#panBy(position[0] - previousPosition[0], position[1] - previousPosition[1]);
  }

  /** Returns the color of a CSS variable in the current color scheme; a canvas does not accept var(). */
  #resolveColor(variableName) {
    this.canvas.style.color = `var(--${variableName})`;
    return getComputedStyle(this.canvas).color;
  }

  #drawMap() {
    const canvas = this.canvas, [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const context = canvas.getContext("2d"), toPixel = this.#createProjection();
    context.scale(devicePixelRatio, devicePixelRatio);
    const visibleConcepts = this.plottedConcepts.filter((concept) => {
      const [x, y] = toPixel(concept);
      return x > 0 && y > 0 && x < width && y < height;
    });
    const highlightedConcepts = visibleConcepts.filter(this.isHighlighted),
      dimmedConcepts = visibleConcepts.filter((concept) => !this.isHighlighted(concept));
    const computeRadius = (pointCount) => Math.min(5.5, Math.max(1.2, Math.sqrt((width * height) / pointCount) / 4));
    const baseRadius = computeRadius(visibleConcepts.length);
    const drawPoints = (concepts, color, radius, opacity) => {
      [context.fillStyle, context.globalAlpha] = [this.#resolveColor(color), opacity];
      for (const concept of concepts) {
        context.beginPath();
        context.arc(...toPixel(concept), radius, 0, 2 * Math.PI);
        context.fill();
      }
    };
    const { legend, groupIndices } = this.coloring;
    drawPoints(dimmedConcepts, "dot-remainder", baseRadius, 0.25);
    for (const [group, { color }] of [...legend.entries()].reverse()) {
      drawPoints(highlightedConcepts.filter((concept) => (this.selectedGroup ?? groupIndices[concept]) === group),
        color, (baseRadius + computeRadius(highlightedConcepts.length)) / 2, 0.85);
    }
    const activeConcepts = [this.#hoveredConcept, this.selectedConcept].filter((concept) => concept !== null && this.isPlotted(concept));
    const neighbours = this.neighbours.filter((concept) => this.isPlotted(concept));
    [context.strokeStyle, context.globalAlpha] = [this.#resolveColor("text"), 0.3];
    for (const concept of activeConcepts.includes(this.selectedConcept) ? neighbours : []) {
      context.stroke(new Path2D(`M${toPixel(this.selectedConcept)}L${toPixel(concept)}`));
    }
    drawPoints(activeConcepts, "text", baseRadius + 2.5, 1);
    const labelCandidates = [...new Set([...activeConcepts, ...neighbours, ...highlightedConcepts.slice(0, 6 * MAX_LABELS)])];
    this.#drawLabels(context, toPixel, labelCandidates, activeConcepts, baseRadius, visibleConcepts.length > 1000 ? 14 : 2);
  }

  /** Labels `concepts` greedily in order, skipping each label that would come within `gap` pixels of an earlier one. */
  #drawLabels(context, toPixel, concepts, activeConcepts, radius, gap) {
    const occupiedBoxes = [], fontFamily = getComputedStyle(this.canvas).fontFamily, width = this.canvas.clientWidth;
    Object.assign(context, {
      fillStyle: this.#resolveColor("text"), strokeStyle: this.#resolveColor("card-background"), lineWidth: 3, lineJoin: "round",
    });
    for (const concept of concepts) {
      const isActive = activeConcepts.includes(concept), label = this.mapData.labels[concept], maxLength = isActive ? 70 : 32;
      const text = label.length > maxLength ? `${label.slice(0, maxLength - 1)}…` : label;
      context.font = `${isActive ? "bold 13px" : "11.5px"} ${fontFamily}`;
      const [x, y] = toPixel(concept), textWidth = context.measureText(text).width;
      const left = Math.max(4, Math.min(x - textWidth / 2, width - textWidth - 4)), baseline = y - radius - (isActive ? 7 : 3);
      const overlapsBox = ([boxLeft, boxRight, boxBaseline]) =>
        left < boxRight + 2 * gap && boxLeft < left + textWidth + 2 * gap && Math.abs(boxBaseline - baseline) < 11 + gap;
      if (x < 0 || x > width || occupiedBoxes.some(overlapsBox)) continue;
      if (isActive) occupiedBoxes.push([x - radius, x + radius, y + radius]);
      context.strokeText(text, left, baseline);
      context.fillText(text, left, baseline);
      if (occupiedBoxes.push([left, left + textWidth, baseline]) >= MAX_LABELS) return;
    }
  }
}
