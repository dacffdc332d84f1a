package stack

import (
	"crypto/rand"
	"net/http"
)

func (s *Stack) elasticsearch() http.Handler {
	const tokenPath = "/_security/service/elastic/fleet-server/credential/token/{name}"
	routes := http.NewServeMux()
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		flavor := "default"
		if s.state.Serverless {
			flavor = "serverless"
		}
		reply(w, object{"name": "stand-in", "version": object{"number": s.state.ElasticsearchVersion, "build_flavor": flavor}})
	})
	routes.HandleFunc("POST "+tokenPath, func(w http.ResponseWriter, r *http.Request) {
		switch name := r.PathValue("name"); {
		case s.state.NoServiceAccountPrivilege:
			fail(w, http.StatusForbidden)
		case s.state.ServiceTokens[name] != "":
			fail(w, http.StatusConflict)
		default:
			reply(w, object{"created": true, "token": s.addServiceToken(name)})
		}
	})
	routes.HandleFunc("DELETE "+tokenPath, func(w http.ResponseWriter, r *http.Request) {
		switch name := r.PathValue("name"); {
		case s.state.NoServiceAccountPrivilege:
			fail(w, http.StatusForbidden)
		case s.state.ServiceTokens[name] == "":
			fail(w, http.StatusNotFound)
		default:
			delete(s.state.ServiceTokens, name)
			reply(w, object{"found": true})
		}
	})
	return routes
}

func (s *Stack) addServiceToken(name string) object {
	s.state.ServiceTokens[name] = "service-" + rand.Text()
	return object{"name": name, "value": s.state.ServiceTokens[name]}
}
