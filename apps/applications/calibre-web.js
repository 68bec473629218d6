// A library of books, with Bootstrap, typeahead fields and the TinyMCE editor.

import assert from "node:assert/strict";

// Only Calibre itself makes a library, so this one is made from Calibre-Web's models of it.
const MAKE_LIBRARY = `import os, sys, uuid, calibreweb, sqlalchemy
sys.path.insert(0, os.path.dirname(calibreweb.__file__))
from cps import db
os.mkdir("library")
engine = sqlalchemy.create_engine("sqlite:///library/metadata.db").execution_options(schema_translate_map={"calibre": None})
db.Books.__table__.c.series_index.type = sqlalchemy.Float()
db.Base.metadata.create_all(engine)
with engine.begin() as library:
    add = lambda table, **row: library.execute(db.Base.metadata.tables[table].insert().values(row))
    add("library_id", uuid=str(uuid.uuid4()))
    add("authors", id=1, name="Unknown", sort="Unknown")
    add("tags", id=1, name="Navigation")
    for n in range(1, 7):
        path = f"Unknown/Almanac {n} ({n})"
        os.makedirs(f"library/{path}")
        add("books", id=n, title=f"Almanac {n}", sort=f"Almanac {n}", author_sort="Unknown", series_index=1, path=path, uuid=str(uuid.uuid4()))
        add("books_authors_link", book=n, author=1)`;

const CONFIGURE = `import sqlite3, sys
with sqlite3.connect("app.db") as settings:
    settings.execute("update settings set config_calibre_dir = ?, config_port = ?", sys.argv[1:3])
    settings.execute("update user set name = ? where name = 'admin'", sys.argv[3:])`;

/** @type {import("../application.js").Application} */
export default {
  title: "Calibre-Web 0.6",
  install: (installer) => installer.pip("calibreweb==0.6.*"),
  async start(server) {
    server.env.CALIBRE_DBPATH = server.data;
    await server.run("python", "-c", MAKE_LIBRARY);
    await server.run("cps", "-s", `admin:${server.password}`);
    await server.run("python", "-c", CONFIGURE, `${server.data}/library`, String(server.port), server.username);
    server.spawn("cps", "-i", "127.0.0.1");
  },
  signIn: (agent, server) => agent.steps({ action: "navigate", url: `${server.url}/login` }, { action: "login" }),
  jobs: [
    {
      name: "edit a book",
      inputs: (round) => ({
        book: `Almanac ${round}`,
        series: `Лоции "${round}"`,
        text: `Tides & "currents" 潮 ${round}`,
      }),
      run: (agent, { book, series, text }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", role: "link", name: book, nth: 1 },
          { action: "click", name: "Edit Metadata" },
          { action: "select_option", name: "Tags", value: "Navigation" },
          { action: "type", name: "Series", text: series },
          { action: "type", name: "Description", text },
          { action: "click", name: "Save" },
        ),
      async check({ book, series, text }, server) {
        const query = `select series.name as series, tags.name as tag, text from books
          join books_series_link s on s.book = books.id join series on series.id = s.series
          join books_tags_link t on t.book = books.id join tags on tags.id = t.tag
          join comments on comments.book = books.id where title = ?`;
        assert.deepEqual(await server.rows("library/metadata.db", query, book), [
          { series, tag: "Navigation", text: `<p>${text.replace("&", "&amp;")}</p>` },
        ]);
      },
    },
    {
      name: "put a book on a new shelf",
      inputs: (round) => ({ shelf: `Küste & 海 ${round}`, book: `Almanac ${round + 1}` }),
      run: (agent, { shelf, book }, server) =>
        agent.steps(
          { action: "navigate", url: server.url },
          { action: "click", name: "Create a Shelf" },
          { action: "type", name: "Title", text: shelf },
          { action: "click", name: "Save" },
          { action: "click", name: "Books" },
          { action: "click", role: "link", name: book, nth: 1 },
          { action: "select_option", name: "Add to shelf", value: shelf },
        ),
      async check({ shelf, book }, server) {
        const query =
          "select book_id as id from book_shelf_link link join shelf on shelf.id = link.shelf where name = ?";
        assert.deepEqual(
          await server.rows("app.db", query, shelf),
          await server.rows("library/metadata.db", "select id from books where title = ?", book),
        );
      },
    },
  ],
};
