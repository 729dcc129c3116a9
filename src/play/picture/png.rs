//! Paints a picture's pixels, and writes them as a PNG file.

use zeno::{Cap, Fill, Join, Mask, Stroke, Style, Transform};

use super::{Picture, Rgb, Shape};

const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1a\n";
/// 8 bits each of red, green and blue, with the standard compression and no interlacing.
const PIXEL_FORMAT: [u8; 5] = [8, 2, 0, 0, 0];
const COMPRESSION_LEVEL: u8 = 6;

impl Picture {
    /// The same picture gives the same bytes on every machine.
    pub fn png(&self) -> Vec<u8> {
        let mut canvas = Canvas::new(self.width as usize, self.height as usize);
        self.shapes.iter().for_each(|shape| canvas.add(shape));
        let size = [self.width, self.height].map(u32::to_be_bytes);
        let header = [size.as_flattened(), &PIXEL_FORMAT].concat();
        let data = miniz_oxide::deflate::compress_to_vec_zlib(&canvas.lines, COMPRESSION_LEVEL);
        let mut file = SIGNATURE.to_vec();
        for (kind, content) in [(b"IHDR", header), (b"IDAT", data), (b"IEND", Vec::new())] {
            let checked = [&kind[..], &content].concat();
            file.extend((content.len() as u32).to_be_bytes());
            file.extend(&checked);
            file.extend(crc32fast::hash(&checked).to_be_bytes());
        }
        file
    }
}

struct Canvas {
    width: usize,
    height: usize,
    /// As PNG has them: each line is a zero, which names no filter, and then its pixels.
    lines: Vec<u8>,
}

impl Canvas {
    fn new(width: usize, height: usize) -> Self {
        Self {
            width,
            height,
            lines: vec![0; (1 + 3 * width) * height],
        }
    }

    fn pixels(&mut self, x: usize, y: usize, count: usize) -> &mut [u8] {
        let start = y * (1 + 3 * self.width) + 1 + 3 * x;
        &mut self.lines[start..start + 3 * count]
    }

    fn add(&mut self, shape: &Shape) {
        match shape {
            Shape::Rectangle {
                corner,
                size,
                color,
            } => {
                let [[left, top], [width, height]] =
                    [corner, size].map(|it| it.map(|n| n as usize));
                let line = color.repeat(width);
                (top..top + height)
                    .for_each(|y| self.pixels(left, y, width).copy_from_slice(&line));
            }
            Shape::Path {
                data,
                origin: [x, y],
                scale,
                paint,
            } => {
                let transform = Transform::scale(*scale, *scale).then_translate(*x, *y);
                if let Some(color) = paint.fill {
                    self.paint(data, Fill::NonZero.into(), transform, color);
                }
                if let Some((color, width)) = paint.stroke {
                    let mut stroke = Stroke::new(width);
                    stroke.cap(Cap::Round).join(Join::Round);
                    self.paint(data, stroke.into(), transform, color);
                }
            }
        }
    }

    fn paint(&mut self, data: &str, style: Style<'_>, transform: Transform, color: Rgb) {
        let mut mask = Mask::new(data);
        let (coverage, place) = mask.style(style).transform(Some(transform)).render();
        for (line, y) in coverage
            .chunks(place.width.max(1) as usize)
            .zip(place.top..)
        {
            for (&alpha, x) in line.iter().zip(place.left..) {
                let (x, y, alpha) = (x as usize, y as usize, u32::from(alpha));
                if alpha == 0 || x >= self.width || y >= self.height {
                    continue;
                }
                for (old, new) in self.pixels(x, y, 1).iter_mut().zip(color) {
                    let mixed = u32::from(*old) * (255 - alpha) + u32::from(new) * alpha;
                    *old = ((mixed + 127) / 255) as u8;
                }
            }
        }
    }
}
