// Paints the engine's shapes. Their layout is at the top of engine/src/packed.rs.

const RECORD = 9;
const SPRITE_RECORD = 13;
const [DISC, BOX, TRIANGLE, LABEL, IMAGE, RING, SPRITE] = [0, 1, 2, 3, 4, 5, 6];
/** More is slow on a phone, and looks no sharper. */
const MAX_PIXEL_RATIO = 2;

/** @param {HTMLCanvasElement} canvas */
function contextOf(canvas, alpha = true) {
  const context = canvas.getContext("2d", { alpha });
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

/**
 * @param {Uint8Array} pixels Red, green, blue and opacity, row by row.
 * @param {number} width
 * @param {HTMLCanvasElement} canvas One to use again.
 */
export function canvasOf(pixels, width, canvas = document.createElement("canvas")) {
  const data = new ImageData(new Uint8ClampedArray(pixels), width);
  if (canvas.width !== width || canvas.height !== data.height) Object.assign(canvas, { width, height: data.height });
  contextOf(canvas).putImageData(data, 0, 0);
  return canvas;
}

export class Painter {
  /** @type {Map<number, string>} */
  #styles = new Map();
  #image = document.createElement("canvas");

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {(number: number) => CanvasImageSource} pictureOf
   */
  constructor(canvas, pictureOf) {
    this.canvas = canvas;
    this.pictureOf = pictureOf;
    this.context = contextOf(canvas, false);
  }

  /** @param {number} rgba */
  #style(rgba) {
    let style = this.#styles.get(rgba);
    if (!style) this.#styles.set(rgba, (style = `#${rgba.toString(16).padStart(8, "0")}`));
    return style;
  }

  /**
   * @param {Float32Array} shapes
   * @param {string[]} labels
   * @param {Uint8Array} pixels
   */
  paint(shapes, labels, pixels) {
    const { canvas, context } = this;
    const ratio = Math.min(devicePixelRatio, MAX_PIXEL_RATIO);
    const [width, height] = [Math.round(canvas.clientWidth * ratio), Math.round(canvas.clientHeight * ratio)];
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    context.setTransform(ratio, 0, 0, ratio, 0, 0);
    context.imageSmoothingEnabled = false;
    let lastColour = -1;
    for (let at = 0; at < shapes.length; at += RECORD) {
      if (shapes[at] === SPRITE) at = this.#sprites(shapes, at, ratio);
      if (at === shapes.length) break;
      const colour = shapes[at + 1] * 256 + shapes[at + 2];
      if (colour !== lastColour) context.fillStyle = this.#style((lastColour = colour));
      const kind = shapes[at], x = shapes[at + 3], y = shapes[at + 4];
      const a = shapes[at + 5], b = shapes[at + 6], c = shapes[at + 7];
      if (kind === BOX && c === 0) {
        context.fillRect(x, y, a - x, b - y);
      } else if (kind === LABEL) {
        this.#label(labels.shift() ?? "", x, y, a, b);
      } else if (kind === IMAGE) {
        context.drawImage(canvasOf(pixels, c, this.#image), x, y, a - x, b - y);
      } else if (kind === RING) {
        Object.assign(context, { strokeStyle: this.#style(colour), lineWidth: b });
        context.beginPath();
        context.arc(x, y, a, 0, 2 * Math.PI);
        context.stroke();
      } else {
        context.beginPath();
        if (kind === DISC) context.arc(x, y, a, 0, 2 * Math.PI);
        if (kind === BOX) context.roundRect(x, y, a - x, b - y, c);
        if (kind === TRIANGLE) {
          context.moveTo(x, y);
          context.lineTo(a, b);
          context.lineTo(c, shapes[at + 8]);
        }
        context.fill();
      }
    }
  }

  /**
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} height
   * @param {number} edge
   */
  #label(text, x, y, height, edge) {
    const font = `600 ${height}px system-ui, sans-serif`;
    const strokeStyle = this.#style(edge * 256 + 255);
    Object.assign(this.context, { font, strokeStyle, lineWidth: 3, lineJoin: "round", textAlign: "center", textBaseline: "middle" });
    this.context.strokeText(text, x, y);
    this.context.fillText(text, x, y);
  }

  /**
   * Paints a run of sprites, and returns the place after it. Their corners are put on the canvas's own pixels, so that
   * tiles meet with no seam at any pixel ratio.
   * @param {Float32Array} shapes
   * @param {number} at
   * @param {number} ratio
   */
  #sprites(shapes, at, ratio) {
    const { context } = this;
    context.save();
    context.resetTransform();
    let lastOpacity = 255;
    for (; shapes[at] === SPRITE; at += SPRITE_RECORD) {
      const picture = this.pictureOf(shapes[at + 1]);
      if (shapes[at + 2] !== lastOpacity) context.globalAlpha = (lastOpacity = shapes[at + 2]) / 255;
      const x = Math.round(shapes[at + 3] * ratio), y = Math.round(shapes[at + 4] * ratio);
      const acrossX = Math.round(shapes[at + 5] * ratio) - x, acrossY = Math.round(shapes[at + 6] * ratio) - y;
      const downX = Math.round(shapes[at + 7] * ratio) - x, downY = Math.round(shapes[at + 8] * ratio) - y;
      const left = shapes[at + 9], top = shapes[at + 10], width = shapes[at + 11], height = shapes[at + 12];
      if (acrossY === 0 && downX === 0 && acrossX > 0 && downY > 0) {
        context.drawImage(picture, left, top, width, height, x, y, acrossX, downY);
      } else {
        context.setTransform(acrossX, acrossY, downX, downY, x, y);
        context.drawImage(picture, left, top, width, height, 0, 0, 1, 1);
        context.resetTransform();
      }
    }
    context.restore();
    return at;
  }
}
