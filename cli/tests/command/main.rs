//! The command, run on files as a user would.

mod files;
mod tables;
mod tasks;

use std::fs;
use std::process::{Command, Output};

use tempfile::TempDir;

/// Parameters of a fit that takes no time.
const QUICK: &str = "preset=none n_estimators=20";

/// A row of the sample table.
struct House {
    id: String,
    town: &'static str,
    area: Option<f64>,
    /// Since 1970-01-01, in its first four weeks.
    day: i32,
    sold: &'static str,
    price: i64,
}

fn houses(rows: usize) -> Vec<House> {
    let house = |row: usize| {
        let (town, area) = (row % 3, 40.5 + (row * 37 % 101) as f64);
        House {
            id: format!("{row:05}"),
            town: ["Oslo", "Bern", "São Paulo"][town],
            area: Some(area).filter(|_| row % 50 != 7),
            day: (row * 11 % 28) as i32,
            sold: if area > 90.0 { "yes" } else { "no" },
            price: (10.0 * area) as i64 + 100 * town as i64,
        }
    };
    (0..rows).map(house).collect()
}

fn csv(houses: &[House]) -> String {
    let line = |house: &House| {
        let (id, town, sold, price) = (&house.id, house.town, house.sold, house.price);
        let (area, day) = (house.area.map(|it| it.to_string()), house.day + 1);
        let area = area.unwrap_or_default();
        format!("{id},{town},{area},1970-01-{day:02},{sold},{price}\n")
    };
    "id,town,area,day,sold,price\n".to_owned() + &String::from_iter(houses.iter().map(line))
}

/// A folder to run in, which has `houses.csv`.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("houses.csv", csv(&houses(300)));
        folder
    }

    /// One that also has `price.gboost`.
    fn with_model() -> Self {
        let folder = Folder::new();
        folder.train("houses.csv", "--label price --id id --ignore sold", "price");
        folder
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), content).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.0).unwrap();
        let mut names =
            Vec::from_iter(entries.flat_map(|it| it.unwrap().file_name().into_string()));
        names.sort();
        names
    }

    /// Arguments are cut at spaces.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gboost"));
        command.current_dir(&self.0).args(line.split_whitespace());
        command
    }

    /// Stdout and stderr of a run that must exit with `code`.
    #[track_caller]
    fn exits(&self, code: i32, line: &str) -> [String; 2] {
        finished(self.command(line).output().unwrap(), code)
    }

    #[track_caller]
    fn run(&self, line: &str) -> String {
        let [stdout, _] = self.exits(0, line);
        stdout
    }

    #[track_caller]
    fn fails(&self, code: i32, line: &str, cause: &str) {
        let [stdout, stderr] = self.exits(code, line);
        assert!(stdout.is_empty(), "{stdout}");
        assert!(stderr.contains(cause), "{stderr}");
    }

    /// The bytes of a quick model, which is saved as `name.gboost`.
    #[track_caller]
    fn train(&self, table: &str, arguments: &str, name: &str) -> Vec<u8> {
        self.run(&format!(
            "train {table} {arguments} {QUICK} --holdout 0 -o {name}.gboost"
        ));
        self.read(&format!("{name}.gboost"))
    }
}

#[track_caller]
fn finished(output: Output, code: i32) -> [String; 2] {
    let texts = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{}", texts[1]);
    texts
}

/// The cells of one column of plain CSV, by name.
#[track_caller]
fn column<'a>(csv: &'a str, name: &str) -> Vec<&'a str> {
    let mut rows = csv.lines().map(|line| Vec::from_iter(line.split(',')));
    let at = rows.next().unwrap().iter().position(|it| *it == name);
    let at = at.unwrap_or_else(|| panic!("no column {name} in {csv:.200}"));
    rows.map(|row| row[at]).collect()
}

#[track_caller]
fn numbers(csv: &str, name: &str) -> Vec<f64> {
    let cells = column(csv, name).into_iter();
    cells.map(|cell| cell.parse().unwrap()).collect()
}

/// The number on the line of a metric.
#[track_caller]
fn score(text: &str, metric: &str) -> f64 {
    let value = |line: &str| line.trim().strip_prefix(metric)?.trim().parse().ok();
    (text.lines().find_map(value)).unwrap_or_else(|| panic!("no {metric} in {text}"))
}
