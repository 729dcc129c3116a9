//! Writes a picture as an SVG element.

use super::{Picture, Rgb, Shape};

impl Picture {
    /// It holds only numbers and paths, so a page can take it as markup.
    pub fn svg(&self) -> String {
        let (width, height) = (self.width, self.height);
        let shapes: String = self.shapes.iter().map(element).collect();
        format!(
            r#"<svg viewBox="0 0 {width} {height}" stroke-linecap="round" stroke-linejoin="round">{shapes}</svg>"#
        )
    }
}

fn element(shape: &Shape) -> String {
    let named = |color: &Rgb| format!("#{}", hex::encode(color));
    match shape {
        Shape::Rectangle {
            corner: [x, y],
            size: [width, height],
            color,
        } => {
            let fill = named(color);
            format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{fill}"/>"#)
        }
        Shape::Path {
            data,
            origin: [x, y],
            scale,
            paint,
        } => {
            let fill = paint.fill.as_ref().map_or("none".to_owned(), named);
            let stroke = paint.stroke.map_or(String::new(), |(color, width)| {
                format!(r#" stroke="{}" stroke-width="{width}""#, named(&color))
            });
            format!(
                r#"<path d="{data}" transform="translate({x} {y}) scale({scale})" fill="{fill}"{stroke}/>"#
            )
        }
    }
}
