//! Why a picture could not be drawn or read.

#[derive(Debug, thiserror::Error)]
pub enum RenderError {
    #[error("cannot draw {width}x{height} pixels: on this device each side must be from 1 to {limit}")]
    TargetSize { width: u32, height: u32, limit: u32 },
    #[error("cannot take so many samples: at {width}x{height} pixels this device can take {most}")]
    TooManySamples { width: u32, height: u32, most: u32 },
    #[error("cannot draw the view {}..{}, {}..{}: each range needs two different, finite ends", x[0], x[1], y[0], y[1])]
    EmptyView { x: [f64; 2], y: [f64; 2] },
    #[error("cannot draw `{field}`: the picture has no buffer for it")]
    MissingField { field: String },
    #[error("cannot draw `{field}`: its layout splits its axes into {digits} parts, and the limit is {limit}")]
    TooManyDigits { field: String, digits: usize, limit: usize },
    #[error("a 3D layer cannot be drawn without an adapter")]
    NeedsAdapter,
    #[error("cannot read the picture from the device: {0}")]
    Readback(String),
}
