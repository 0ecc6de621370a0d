// Paints the engine's shapes. Their layout is at the top of engine/src/packed.rs.

const RECORD = 9;
const [DISC, BOX, TRIANGLE, LABEL, IMAGE] = [0, 1, 2, 3, 4];
/** More is slow on a phone, and looks no sharper. */
const MAX_PIXEL_RATIO = 2;

/** @param {HTMLCanvasElement} canvas */
function contextOf(canvas, alpha = true) {
  const context = canvas.getContext("2d", { alpha });
  if (!context) throw new Error("this browser cannot draw on a canvas");
  return context;
}

export class Painter {
  /** @type {Map<number, string>} */
  #styles = new Map();
  #image = document.createElement("canvas");

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.canvas = canvas;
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
    let lastColour = -1;
    for (let at = 0; at < shapes.length; at += RECORD) {
      const colour = shapes[at + 1] * 256 + shapes[at + 2];
      if (colour !== lastColour) context.fillStyle = this.#style((lastColour = colour));
      const kind = shapes[at], x = shapes[at + 3], y = shapes[at + 4];
      const a = shapes[at + 5], b = shapes[at + 6], c = shapes[at + 7];
      if (kind === BOX && c === 0) {
        context.fillRect(x, y, a - x, b - y);
      } else if (kind === LABEL) {
        this.#label(labels.shift() ?? "", x, y, a, b);
      } else if (kind === IMAGE) {
        context.imageSmoothingEnabled = false;
        context.drawImage(this.#imageOf(pixels, c), x, y, a - x, b - y);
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
   * @param {Uint8Array} pixels
   * @param {number} width
   */
  #imageOf(pixels, width) {
    const data = new ImageData(new Uint8ClampedArray(pixels), width);
    const image = this.#image;
    if (image.width !== width || image.height !== data.height) Object.assign(image, { width, height: data.height });
    contextOf(image).putImageData(data, 0, 0);
    return image;
  }
}
