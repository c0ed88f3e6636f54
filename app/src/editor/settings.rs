//! What the editor remembers between runs. `docs/formats.md` describes the file.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use vortica_runtime::read_text;

const VERSION: u32 = 1;
const MAX_RECENT: usize = 10;
const MAX_PERMISSIONS: usize = 100;

/// Where the editor keeps files of its own.
#[derive(Clone)]
pub struct Folders {
    pub settings: PathBuf,
    pub recovery: PathBuf,
    /// For the pictures and videos of a scene that has no file.
    pub captures: PathBuf,
}

impl Folders {
    pub fn of_user() -> Folders {
        let own = |folder: Option<PathBuf>| folder.unwrap_or_else(std::env::temp_dir).join("vortica");
        Folders {
            settings: own(dirs::config_dir()),
            recovery: own(dirs::state_dir().or_else(dirs::data_local_dir)).join("recovery"),
            captures: dirs::picture_dir()
                .filter(|folder| folder.is_dir())
                .or_else(|| std::env::current_dir().ok())
                .unwrap_or_default(),
        }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    version: u32,
    pub is_light: bool,
    pub zoom: f32,
    /// The newest first.
    pub recent: Vec<PathBuf>,
    /// In points.
    pub code_width: Option<f32>,
    pub side_width: f32,
    pub controls_height: f32,
    pub drawer_height: f32,
    pub wraps_lines: bool,
    pub rewind_mebibytes: u32,
    /// The newest first.
    permissions: Vec<Permission>,
}

/// The files outside its folder that a scene may read. All paths are canonical.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Permission {
    scene: PathBuf,
    files: Vec<PathBuf>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            version: VERSION,
            is_light: false,
            zoom: 1.0,
            recent: Vec::new(),
            code_width: None,
            side_width: 256.0,
            controls_height: 176.0,
            drawer_height: 176.0,
            wraps_lines: true,
            rewind_mebibytes: 256,
            permissions: Vec::new(),
        }
    }
}

fn file_in(folders: &Folders) -> PathBuf {
    folders.settings.join("settings.json")
}

impl Settings {
    /// Fails for a file that is there but cannot be used, which is then left as it is.
    pub fn load(folders: &Folders) -> Result<Settings, String> {
        let path = file_in(folders);
        let parsed = match read_text(&path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(Settings::default()),
            Err(error) => Err(error.to_string()),
            Ok(text) => serde_json::from_str(&vortica_services::normalise(&text)).map_err(|error| error.to_string()),
        };
        let known = parsed.and_then(|settings: Settings| match settings.version {
            VERSION => Ok(Settings { zoom: settings.zoom.clamp(0.2, 5.0), ..settings }),
            other => Err(format!("it has version {other}")),
        });
        known.map_err(|why| format!("settings are not kept, as {} cannot be used: {why}", path.display()))
    }

    pub fn save(&self, folders: &Folders) -> std::io::Result<()> {
        std::fs::create_dir_all(&folders.settings)?;
        vortica_files::refresh(&file_in(folders), &serde_json::to_vec_pretty(self)?)
    }

    pub fn note_file(&mut self, path: &Path) {
        // JSON cannot hold a path that is not Unicode.
        let Some(path) = std::path::absolute(path).ok().filter(|path| path.to_str().is_some()) else { return };
        self.recent.retain(|other| *other != path);
        self.recent.insert(0, path);
        self.recent.truncate(MAX_RECENT);
    }

    pub fn files_allowed_for(&self, scene: &Path) -> Vec<PathBuf> {
        let scene = scene.canonicalize().ok();
        let permission = self.permissions.iter().find(|it| Some(&it.scene) == scene.as_ref());
        permission.map(|it| it.files.clone()).unwrap_or_default()
    }

    pub fn allow_files_for(&mut self, scene: &Path, files: &[PathBuf]) {
        let Some(scene) = scene.canonicalize().ok().filter(|path| path.to_str().is_some()) else { return };
        let files = files.iter().filter(|path| path.to_str().is_some()).cloned().collect();
        self.permissions.retain(|other| other.scene != scene);
        self.permissions.insert(0, Permission { scene, files });
        self.permissions.truncate(MAX_PERMISSIONS);
    }

    pub fn rewind_bytes(&self) -> u64 {
        u64::from(self.rewind_mebibytes) << 20
    }
}
