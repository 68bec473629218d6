// Starts an application that is a part of a new Django project.

/**
 * @param {import("./server.js").Server} server
 * @param {{ settings: string, routes: string, fill: string }} sources Python, of which `fill` makes the first records.
 */
export async function startDjango(server, { settings, routes, fill }) {
  await server.run("django-admin", "startproject", "harbour", ".");
  server.write("local.py", settings);
  server.write("routes.py", routes);
  Object.assign(server.env, { DJANGO_SETTINGS_MODULE: "local", DJANGO_SUPERUSER_PASSWORD: server.password });
  const manage = (/** @type {string[]} */ ...args) => server.run("python", "manage.py", ...args);
  await manage("migrate");
  await manage("createsuperuser", "--noinput", "--username", server.username, "--email", "operator@example.org");
  await manage("shell", "-c", fill);
  server.spawn("python", "manage.py", "runserver", "--noreload", `127.0.0.1:${server.port}`);
}
