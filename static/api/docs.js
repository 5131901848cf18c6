// Swagger UI, inside the site's own page. Its requests carry the visitor's session.

const routes = document.getElementById("routes");
const nothing = () => null;

const ui = SwaggerUIBundle({
  domNode: routes,
  url: routes.dataset.schema,
  syntaxHighlight: false,
  docExpansion: "none",
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  plugins: [() => ({ components: { InfoContainer: nothing, AuthorizeBtnContainer: nothing, authorizeOperationBtn: nothing } })],
  requestInterceptor(request) {
    if (!request.loadSpec && request.method !== "GET") request.headers["X-CSRFToken"] = routes.dataset.csrf;
    return request;
  },
});

// It fills a form's optional fields with made-up text, which would be sent.
const sample = ui.fn.getSampleSchema;
ui.fn.getSampleSchema = (schema, type, ...rest) => (type === false ? "" : sample(schema, type, ...rest));

// It leaves fields without a name for screen readers, and long answers out of the keyboard's reach.
new MutationObserver(() => {
  for (const row of routes.querySelectorAll("[data-property-name], [data-param-name]"))
    row.querySelector("input, select, textarea")?.setAttribute("aria-label", row.dataset.propertyName ?? row.dataset.paramName);
  for (const body of routes.querySelectorAll(".body-param textarea")) body.setAttribute("aria-label", "Request body");
  for (const scroller of routes.querySelectorAll("pre, .responses-inner")) scroller.tabIndex = 0;
}).observe(routes, { childList: true, subtree: true });
