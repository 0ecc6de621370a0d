//! A report as one web page, which loads nothing else.

use crate::crowd::ClientMoment;
use crate::scrape::ServerMoment;
use crate::{Plan, Report};
use plotters::prelude::*;
use std::fmt::Write;

/// A longer run is drawn as the highest value of each stretch, so that no spike is lost.
const MAX_POINTS: usize = 600;
/// Blue and orange stay apart under each common kind of colour blindness.
const COLOURS: [RGBColor; 2] = [RGBColor(0x00, 0x72, 0xb2), RGBColor(0xd5, 0x5e, 0x00)];
const STYLE: &str = "body{font:15px/1.5 system-ui,sans-serif;color:#1c2330;max-width:1120px;margin:2rem auto;padding:0 1rem}\
    h1{margin:0}h2{font-size:1rem;margin:1rem 0 0}h2 span{font-weight:400;margin-left:.8em}svg{width:100%;height:auto}\
    main{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(100%,420px),1fr));gap:0 2rem}\
    dl{columns:20rem;gap:3rem}dl div{display:flex;justify-content:space-between;border-bottom:1px solid #e2e6ec}\
    dt{font-family:monospace}dd{margin:0;font-variant-numeric:tabular-nums}";

/// A point for each second of play.
#[derive(Debug, Clone, Default)]
pub struct Series {
    pub(crate) clients: Vec<ClientMoment>,
    pub(crate) server: Vec<ServerMoment>,
}

type Line = Vec<(f64, f64)>;

fn line<T>(moments: &[T], point: impl Fn(&T) -> (f64, Option<f64>)) -> Line {
    let points = moments.iter().map(point).filter_map(|(at, value)| Some((at, value.filter(|it| it.is_finite())?)));
    let points = Vec::from_iter(points);
    let stretches = points.chunks(points.len().div_ceil(MAX_POINTS).max(1));
    stretches.filter_map(|stretch| stretch.iter().copied().max_by(|a, b| a.1.total_cmp(&b.1))).collect()
}

fn plot(seconds: f64, lines: &[Line]) -> anyhow::Result<String> {
    let highest = lines.iter().flatten().map(|point| point.1).fold(1e-3, f64::max);
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (540, 220)).into_drawing_area();
        let mut chart = ChartBuilder::on(&area)
            .margin(10)
            .x_label_area_size(24)
            .y_label_area_size(48)
            .build_cartesian_2d(0.0..seconds.max(1.0), 0.0..highest * 1.1)?;
        let number = |value: &f64| ((value * 1e4).round() / 1e4).to_string();
        (chart.configure_mesh().x_labels(7).y_labels(6).max_light_lines(0))
            .x_label_formatter(&|at| format!("{} s", number(at)))
            .y_label_formatter(&number)
            .label_style(("sans-serif", 15))
            .bold_line_style(RGBColor(0xe2, 0xe6, 0xec))
            .axis_style(RGBColor(0x98, 0xa2, 0xb3))
            .draw()?;
        for (line, colour) in lines.iter().zip(COLOURS) {
            chart.draw_series(LineSeries::new(line.iter().copied(), colour.stroke_width(2)))?;
        }
        area.present()?;
    }
    Ok(svg)
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

impl Report {
    pub fn to_html(&self, plan: &Plan) -> anyhow::Result<String> {
        let Series { clients, server } = &self.over_time;
        let plots = [
            (
                "Tick time, ms",
                vec![line(server, |it| (it.at, it.tick_ms_p50)), line(server, |it| (it.at, it.tick_ms_p99))],
            ),
            (
                "From input to state, ms",
                vec![
                    line(clients, |it| (it.at, it.input_to_state_ms_p50)),
                    line(clients, |it| (it.at, it.input_to_state_ms_p99)),
                ],
            ),
            ("Bytes to each client a second", vec![line(clients, |it| (it.at, Some(it.bytes_per_client_s)))]),
            ("Clients playing", vec![line(clients, |it| (it.at, Some(it.playing as f64)))]),
            ("Server memory, MB", vec![line(server, |it| (it.at, Some(it.resident_mb)))]),
            ("Server cores", vec![line(server, |it| (it.at, Some(it.cores)))]),
        ];
        let title = format!("Soak of {}: {}", escaped(&plan.room), if self.ok { "passed" } else { "FAILED" });
        let transports =
            Vec::from_iter(plan.transports.iter().map(|it| format!("{it:?}").to_uppercase())).join(" and ");
        let mut page = format!(
            "<!doctype html><html lang=en><meta charset=utf-8><meta name=viewport content='width=device-width'>\
             <title>{title}</title><style>{STYLE}</style><h1>{title}</h1>\
             <p>{} clients over {transports} for {:.0} s, with {}% loss and {} ms latency each way.</p>",
            self.clients,
            self.duration_s,
            (plan.conditions.loss * 1e4).round() / 1e2,
            plan.conditions.latency.as_millis(),
        );
        self.failures.iter().try_for_each(|failure| write!(page, "<p><strong>{}</strong></p>", escaped(failure)))?;
        page += "<main>";
        for (name, lines) in plots {
            write!(page, "<section><h2>{name}")?;
            for (quantile, RGBColor(red, green, blue)) in
                ["median", "p99"].into_iter().zip(COLOURS).filter(|_| lines.len() > 1)
            {
                write!(page, "<span style='color:rgb({red} {green} {blue})'>━ {quantile}</span>")?;
            }
            write!(page, "</h2>{}</section>", plot(self.duration_s, &lines)?)?;
        }
        page += "</main><h2>Figures</h2><dl>";
        for (key, value) in self.figures() {
            write!(page, "<div><dt>{key}<dd>{}</div>", value.map_or("not measured".into(), |value| value.to_string()))?;
        }
        Ok(page + "</dl></html>\n")
    }
}
