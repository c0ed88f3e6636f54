//! `export`, as far as no browser is needed. `tests/web` runs the pages.

use std::fs;

use crate::support::Folder;

#[test]
fn what_the_web_cannot_run_is_refused_at_its_line() {
    let solver = "field A: f32[4, 4] csr\nfield x, b: f32[4]\non frame {\n    b += 1\n    solve_direct(A, x, b)\n}";
    let scenes = [
        ("field a: f32[4]\nfield wide: f64[4]\non frame { wide += 1 }", "scene.vort:2:", "`wide` holds `f64`"),
        (
            "field a: f32[4]\non frame {\n    forall k in a { a[k] = f32(f64(a[k]) ** 0.3) }\n}",
            "scene.vort:3:",
            "`f64`",
        ),
        (solver, "scene.vort:5:", "`solve_direct`"),
        ("const N = 30_000\nfield huge: f32[N, N]\non frame { huge += 1 }", "scene.vort:2:", "2 GiB"),
    ];
    for (text, place, reason) in scenes {
        let folder = Folder::with_scene(text);
        let message = folder.call("export scene.vort -o page.html", 1).err;
        assert!(message.starts_with(place) && message.contains(reason), "{message}");
        assert_eq!(folder.names_in("."), ["scene.vort"]);
    }
}

#[test]
fn it_lists_the_files_that_it_embeds_and_the_page_holds_no_folder() {
    let folder = Folder::with_scene("");
    let [own, given] = ["own.csv", "given.csv"].map(|name| folder.path(name));
    [&own, &given].into_iter().for_each(|path| fs::write(path, "1\n2\n").unwrap());
    fs::write(folder.path("scene.vort"), format!("field a: f32[2] from {own:?}\nfield b: f32[2]")).unwrap();
    let scene = folder.path("scene.vort");
    let call = folder.call(&format!("export {} --load b={} -o page.html", scene.display(), given.display()), 0);
    assert_eq!(call.out, format!("embeds {}\nembeds {}\n", given.display(), own.display()));
    let (page, name) = (fs::read_to_string(folder.path("page.html")).unwrap(), scene.parent().unwrap().file_name());
    assert!(page.contains("from &quot;own.csv&quot;") && !page.contains(name.unwrap().to_str().unwrap()));
}

#[test]
fn a_wrong_call_writes_nothing() {
    let folder = Folder::with_scene("field a: f32");
    for arguments in
        ["scene.vort -o scene.vort", "-o page.html", "ink --gallery -o site", "--gallery --set N=1 -o site"]
    {
        folder.call(&format!("export {arguments}"), 2);
    }
    assert_eq!(folder.names_in("."), ["scene.vort"]);
}

#[test]
fn a_scene_that_faults_is_exported_with_a_note() {
    let folder = Folder::with_scene("field a: f32[4, 4]\non frame { a[frame, 0] = 1 }\ndraw image(a)");
    assert!(folder.call("export scene.vort --backend cpu -o page.html", 0).out.contains("stops with a fault"));
    assert!(fs::read_to_string(folder.path("page.html")).unwrap().contains("data:image/jpeg"));
}

#[test]
fn most_of_the_gallery_is_exported_and_the_rest_has_a_reason() {
    let folder = Folder::with_scene("");
    let (notes, index) = (folder.call("export --gallery -o site", 0).err, folder.path("site/index.html"));
    let (index, pages, gallery) =
        (fs::read_to_string(index).unwrap(), folder.names_in("site"), vortica_scenes::gallery());
    for scene in &gallery {
        let page = format!("{}.html", scene.name);
        let is_left_out = notes.contains(&format!("left out {}: ", scene.name));
        assert_eq!([pages.contains(&page), index.contains(&format!("href=\"{page}\""))], [!is_left_out; 2], "{page}");
    }
    assert!(notes.lines().count() * 100 <= gallery.len() * 15);
}
