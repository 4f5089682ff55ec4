import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.*;
import org.apache.maven.AbstractMavenLifecycleParticipant;
import org.apache.maven.MavenExecutionException;
import org.apache.maven.execution.MavenSession;
import org.apache.maven.lifecycle.LifeCyclePluginAnalyzer;
import org.apache.maven.model.Plugin;
import org.apache.maven.model.building.ModelBuildingRequest;
import org.apache.maven.plugin.internal.PluginDependenciesResolver;
import org.apache.maven.project.*;
import org.codehaus.plexus.PlexusContainer;
import org.eclipse.aether.DefaultRepositorySystemSession;
import org.eclipse.aether.artifact.Artifact;
import org.eclipse.aether.graph.Dependency;
import org.eclipse.aether.repository.*;

/**
 * Downloads the dependencies and plug-ins of the poms in `modules`, and loads none of them. Whichever repository a pom
 * names, only those of the user's settings and of the pom that Maven was started on are asked.
 */
public class Download extends AbstractMavenLifecycleParticipant implements WorkspaceReader {
    private static final String[] PROVIDERS = {"junit-platform", "junit3", "junit4", "junit47", "testng"};

    private final Map<String, File> modules = new LinkedHashMap<>();
    private final Set<String> settled = new HashSet<>();
    private PlexusContainer container;
    private DefaultRepositorySystemSession session;
    private List<RemoteRepository> trusted;

    @Override
    public void afterProjectsRead(MavenSession maven) throws MavenExecutionException {
        try {
            download(maven);
        } catch (Exception error) {
            throw new MavenExecutionException("rebut: " + error.getMessage(), error);
        }
    }

    private void download(MavenSession maven) throws Exception {
        for (String line : lines("modules")) {
            modules.put(line.split("\t")[0], new File(line.split("\t")[1]).getAbsoluteFile());
        }
        settled.addAll(lines("served"));
        settled.addAll(modules.keySet());
        MavenProject start = maven.getTopLevelProject();
        container = maven.getContainer();
        trusted = new ArrayList<>(start.getRemoteProjectRepositories());
        trusted.addAll(start.getRemotePluginRepositories());

        // A version such as ${env.TOKEN} would send what the user's settings were given to an index.
        Properties properties = new Properties();
        for (String name : new String[] {"java.version", "java.home", "os.name", "os.arch", "os.version"}) {
            properties.put(name, System.getProperty(name));
        }
        session = new DefaultRepositorySystemSession(maven.getRepositorySession());
        session.setSystemProperties(properties).setUserProperties(new Properties());
        session.setWorkspaceReader(this).setMirrorSelector(this::inPlaceOf);

        ProjectBuildingRequest request = new DefaultProjectBuildingRequest();
        request.setRepositorySession(session).setSystemProperties(properties);
        request.setLocalRepository(maven.getLocalRepository());
        request.setRemoteRepositories(start.getRemoteArtifactRepositories());
        request.setValidationLevel(ModelBuildingRequest.VALIDATION_LEVEL_MINIMAL);
        // Otherwise Maven loads the extensions that a parent names.
        request.setProcessPlugins(false);
        for (File pom : modules.values()) {
            MavenProject project = container.lookup(ProjectBuilder.class).build(pom, request).getProject();
            project.setRemoteArtifactRepositories(start.getRemoteArtifactRepositories());
            dependencies(project);
            plugins(project);
        }
    }

    private RemoteRepository inPlaceOf(RemoteRepository named) {
        return trusted.stream().filter(one -> one.getUrl().equals(named.getUrl())).findFirst().orElse(trusted.get(0));
    }

    private void dependencies(MavenProject project) throws Exception {
        DependencyResolutionRequest request = new DefaultDependencyResolutionRequest(project, session);
        request.setResolutionFilter((node, above) -> node.getArtifact() == null || !settled.contains(id(node.getArtifact())));
        for (Dependency one : container.lookup(ProjectDependenciesResolver.class).resolve(request).getDependencies()) {
            // Surefire adds these to what a project declares.
            Artifact found = one.getArtifact();
            if (found.getArtifactId().equals("junit-platform-commons")) {
                attempt(plugin(found.getGroupId(), "junit-platform-launcher", found.getVersion()));
            } else if (found.getArtifactId().equals("junit-jupiter-api")) {
                attempt(plugin(found.getGroupId(), "junit-jupiter-engine", found.getVersion()));
            }
        }
    }

    private void plugins(MavenProject project) throws Exception {
        Map<String, Plugin> used = new LinkedHashMap<>();
        for (Plugin one : container.lookup(LifeCyclePluginAnalyzer.class).getPluginsBoundByDefaultToAllLifecycles("jar")) {
            if (one.getArtifactId().matches("maven-(resources|compiler|surefire)-plugin")) {
                Plugin managed = project.getPluginManagement().getPluginsAsMap().get(one.getKey());
                used.put(one.getKey(), managed != null && managed.getVersion() != null ? managed : one);
            }
        }
        project.getBuildPlugins().stream().filter(one -> one.getVersion() != null).forEach(one -> used.put(one.getKey(), one));
        for (Plugin one : used.values()) {
            if (attempt(one) && one.getArtifactId().equals("maven-surefire-plugin")) {
                for (String provider : PROVIDERS) {
                    attempt(plugin("org.apache.maven.surefire", "surefire-" + provider, one.getVersion()));
                }
            }
        }
    }

    /** The tests may not need it. If they do, their run says which artifact is missing. */
    private boolean attempt(Plugin plugin) {
        try {
            if (settled.add(plugin.getKey() + ":" + plugin.getVersion())) {
                container.lookup(PluginDependenciesResolver.class).resolve(plugin, null, null, trusted, session);
                return true;
            }
        } catch (Exception error) {
            System.err.println(error.getMessage());
        }
        return false;
    }

    private static Plugin plugin(String group, String name, String version) {
        Plugin plugin = new Plugin();
        plugin.setGroupId(group);
        plugin.setArtifactId(name);
        plugin.setVersion(version);
        return plugin;
    }

    private static String id(Artifact artifact) {
        return artifact.getGroupId() + ":" + artifact.getArtifactId() + ":" + artifact.getBaseVersion();
    }

    private static List<String> lines(String file) throws IOException {
        return Files.readAllLines(Paths.get(file));
    }

    @Override
    public WorkspaceRepository getRepository() {
        return new WorkspaceRepository("rebut", "rebut");
    }

    @Override
    public File findArtifact(Artifact artifact) {
        return artifact.getExtension().equals("pom") ? modules.get(id(artifact)) : null;
    }

    @Override
    public List<String> findVersions(Artifact artifact) {
        return Collections.emptyList();
    }
}
