// Swagger UI, inside the site's own page. Its requests carry the visitor's session.

const routes = document.getElementById("routes");
const nothing = () => null;

SwaggerUIBundle({
  domNode: routes,
  url: routes.dataset.schema,
  deepLinking: true,
  docExpansion: "none",
  defaultModelsExpandDepth: -1,
  validatorUrl: null,
  plugins: [() => ({ components: { InfoContainer: nothing, AuthorizeBtnContainer: nothing, authorizeOperationBtn: nothing } })],
  requestInterceptor(request) {
    if (!request.loadSpec && request.method !== "GET") request.headers["X-CSRFToken"] = routes.dataset.csrf;
    return request;
  },
});
